"""Users' files: the clean result, or a refusal that names the cause."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import savemat

import csbench
from csbench.data.files import read_array
from support import cli, run, solver_file

VALUES = np.random.default_rng(0).standard_normal((20, 14)).round(4) * 100
FRAME = pd.DataFrame(VALUES, columns=[f"µV {i}" for i in range(14)])
CLEAN = FRAME.to_csv(index=False, header=False)


def everything(*arguments, **options):
    found = csbench.dataset(*arguments, **options)
    return np.concatenate([found.train, found.validation, found.test])


def save_v73(path, **arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in arrays.items():
            if sparse.issparse(values):
                group = file.create_group(name)
                group.attrs["MATLAB_sparse"] = values.shape[0]
                group.update(data=values.data, ir=values.indices, jc=values.indptr)
            else:
                file[name] = np.atleast_2d(values).T


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        FRAME.to_csv(index=False).encode(),
        FRAME.to_csv(index=False, sep="\t", lineterminator="\r\n").encode("utf-8-sig"),
        FRAME.to_csv(index=False, header=False, sep=";", decimal=",").encode("utf-8-sig"),
        FRAME.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
        FRAME.to_csv(index=False, decimal=",", quoting=1).encode(),
        ("\n" + CLEAN.replace("\n", "\n\n") + ",,,\n").encode(),
        CLEAN.replace(",", ", ").replace("\n", ",\n").encode(),
        CLEAN.replace(",", "  ").encode(),
    ],
)
def test_a_table_as_people_save_it(content):
    Path("t.csv").write_bytes(content)
    np.testing.assert_array_equal(everything("t.csv"), VALUES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Recordings of May\n" + CLEAN, "title"),
        (FRAME.to_csv(), "index column"),
        (FRAME.to_csv(header=False), "index column"),
        (pd.DataFrame(VALUES).to_csv(index=False), "header of numbers"),
        (FRAME.assign(label=1).to_csv(index=False), "label"),
        (CLEAN + "1,2\n", "line 21 has 2 values"),
        (CLEAN + "nan" + ",1" * 13, "NaN"),
        (CLEAN + "1.5+2j" + ",1" * 13, "complex"),
        ("1+2j,3+4j\n" * 9, "complex"),
        (CLEAN + "ten" + ",1" * 13, "line 21, column 1: 'ten'"),
        ("1,234\t56\t7\n" * 9, "thousands"),
        ("1.234,5;6,5\n" * 9, "thousands"),
        ("1.234;56;7\n" * 9, "thousands"),
        (FRAME.sample(frac=1, random_state=0).to_csv(header=False), "index column"),
        (FRAME.assign(kind=[0, 1] * 10).to_csv(header=False, index=False), "last column"),
        (FRAME.assign(**{"µV 0": np.arange(20) / 10}).to_csv(header=False), "index column"),
        ("", "empty"),
    ],
)
def test_an_ambiguous_or_bad_table_names_the_cause(text, cause):
    Path("t.csv").write_text(text)
    with pytest.raises(csbench.InputError, match=cause):
        csbench.dataset("t.csv")


@pytest.mark.parametrize("save", [np.savez, lambda path, **arrays: savemat(path, arrays), save_v73])
def test_a_lone_array_is_read_unasked_and_several_need_a_choice(save):
    path = "a.npz" if save is np.savez else "a.mat"
    save(path, x=VALUES, rate=360)
    np.testing.assert_array_equal(everything(path), VALUES)
    save(path, x=VALUES, columns=VALUES.T)
    with pytest.raises(csbench.InputError, match="--variable"):
        csbench.dataset(path)
    np.testing.assert_array_equal(everything(path, variable="columns", signal_axis=1), VALUES)


@pytest.mark.parametrize("form", ["npy", "sparse.npz", "mat", "v73.mat", "csv"])
def test_a_mask_in_any_format_gives_its_first_rows(form):
    mask, path = VALUES > 0, f"mask.{form}"
    {
        "npy": lambda: np.save(path, mask),
        "sparse.npz": lambda: sparse.save_npz(path, sparse.csr_array(mask)),
        "mat": lambda: savemat(path, {"phi": sparse.csc_array(mask), "m": 20}),
        "v73.mat": lambda: save_v73(path, phi=sparse.csc_array(mask.astype(np.uint8))),
        "csv": lambda: np.savetxt(path, mask, "%d", ","),
    }[form]()
    np.testing.assert_array_equal(csbench.matrix(path, 5, 14), mask[:5])
    with pytest.raises(csbench.InputError, match="transposing"):
        csbench.matrix(path, 5, 20)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled").absolute(),)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.array([[Trap()] * 3] * 3), "pickled"),
        (VALUES * 1j, "complex"),
        (VALUES * np.nan, "NaN"),
        (VALUES[0], "many signals"),
    ],
)
@pytest.mark.parametrize("save", [np.save, np.savez])
def test_bad_arrays_are_refused_and_never_unpickled(values, cause, save):
    save("a", values)
    with pytest.raises(csbench.InputError, match=cause):
        csbench.dataset(next(Path().glob("a.*")))
    assert not Path("unpickled").exists()


def test_what_is_too_large_for_memory_is_refused_unread():
    np.lib.format.open_memmap("huge.npy", "w+", np.uint8, (1_000_000, 100_000))
    with pytest.raises(csbench.InputError, match="too large for memory"):
        read_array(Path("huge.npy"))
    np.save("wide.npy", np.ones((5, 200, 200), np.uint8))
    with pytest.raises(csbench.InputError, match="--block"):
        run("omp", dataset="wide.npy")


def test_no_group_is_split():
    subjects = np.tile(list("abcde"), 4)
    FRAME.assign(subject=subjects).to_csv("t.csv", index=False)
    np.savez("t.npz", x=VALUES, subject=subjects)
    for path in ("t.csv", "t.npz"):
        found = csbench.dataset(path, groups="subject")
        np.testing.assert_array_equal(found.test, VALUES[subjects == "e"])
        np.testing.assert_array_equal(found.validation, VALUES[subjects == "d"])


def test_with_training_data_from_elsewhere_all_is_test_data_unless_it_is_the_same():
    np.save("test.npy", VALUES)
    np.save("train.npy", VALUES + 1)
    np.testing.assert_array_equal(csbench.dataset("test.npy", train="train.npy").test, VALUES)
    with pytest.raises(csbench.InputError, match="also in"):
        csbench.dataset("test.npy", train="test.npy")


def test_grey_colour_palette_and_16_bit_images_are_one_luminance():
    grey = np.random.default_rng(0).integers(256, size=(9, 11), dtype=np.uint8)
    palette = Image.fromarray(255 - grey).convert("P")
    palette.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    images = [
        Image.fromarray(grey),
        Image.fromarray(grey).convert("RGB"),
        palette,
        Image.fromarray(grey.astype(np.uint16) * 257),
    ]
    Path("folder").mkdir()
    for index, image in enumerate(images):
        image.save(f"folder/{index}.{'tif' if index % 2 else 'PNG'}")
    Path("folder/._0.png").write_text("a Mac's shadow file")
    np.testing.assert_allclose(
        np.array([*(found := csbench.dataset("folder")).train, *found.validation, *found.test]),
        [grey / 255] * 4,
        atol=1e-6,
    )


def test_images_of_mixed_sizes_are_scored_whole_after_blocks():
    Path("folder").mkdir()
    for index in range(10):
        Image.new("L", (13 + index, 20), 51).save(f"folder/{index}.png")
    solvers = [solver_file("exact"), solver_file("black", "x *= 0")]
    with pytest.raises(csbench.InputError, match="differ in size"):
        run(solvers, dataset="folder")
    summary = run(solvers, dataset="folder", block=6, m=[36]).summary
    # Padding that counted as image would raise the black one's PSNR.
    assert summary.psnr.tolist() == pytest.approx([60, -20 * np.log10(0.2)])
    assert summary.n.tolist() == [2, 2]


def test_a_run_says_what_it_read_and_scale_changes_no_score():
    for name, scale in (("a", 1), ("b", 1000)):
        np.save(name, VALUES * scale)
        done = cli("run", "--dataset", f"{name}.npy", "--solver", "lmmse", "-m", 7, "--snr", 20, "--out", name)
        assert f"20 signals of length 14, from {VALUES.min() * scale:g} to {VALUES.max() * scale:g}" in done.stderr
    columns = ["psnr", "nmse", "prd", "recovered"]
    np.testing.assert_allclose(csbench.load("a").summary[columns], csbench.load("b").summary[columns])
