import numpy as np
import pytest
import pywt
from scipy.fft import dctn
from scipy.ndimage import gaussian_filter

from csbench.basis import basis_atoms
from csbench.data import blocks
from csbench.scoring import ssim

RNG = np.random.default_rng(0)


def test_ssim_by_its_definition():
    a = RNG.random((20, 25))
    b = a + 0.2 * RNG.standard_normal(a.shape)
    ma, mb, aa, bb, ab = (gaussian_filter(each, 1.5, radius=5)[5:-5, 5:-5] for each in (a, b, a * a, b * b, a * b))
    expected = (
        (2 * ma * mb + 1e-4) * (2 * (ab - ma * mb) + 9e-4) / (ma**2 + mb**2 + 1e-4) / (aa - ma**2 + bb - mb**2 + 9e-4)
    )
    assert ssim(a[None], b[None], 1.0)[0] == pytest.approx(expected.mean())


@pytest.mark.parametrize("shape", [(1,), (37,), (64,), (28, 28), (33, 33), (3, 10)])
@pytest.mark.parametrize("name", ["dct", "haar", "db4", "sym8"])
def test_every_basis_is_orthonormal_at_any_size(name, shape):
    atoms = basis_atoms(name, shape)
    np.testing.assert_allclose(atoms @ atoms.T, np.eye(len(atoms)), atol=1e-8)


def test_the_bases_are_scipys_and_pywavelets():
    image = RNG.random((8, 8))
    np.testing.assert_allclose(
        basis_atoms("dct", (8, 8)) @ image.ravel(), dctn(image, norm="ortho").ravel(), atol=1e-12
    )
    expected = pywt.coeffs_to_array(pywt.wavedec2(image, "haar", "periodization", 2))[0]
    np.testing.assert_allclose(basis_atoms("haar", (8, 8)) @ image.ravel(), expected.ravel(), atol=1e-12)


def test_blocks_are_read_row_by_row_padded_with_zeros_and_joined_again():
    image = np.arange(1.0, 16).reshape(3, 5)
    cut = blocks.cut(image, 2)
    assert cut[[0, 2, 3]].tolist() == [[1, 2, 6, 7], [5, 0, 10, 0], [11, 12, 0, 0]]
    np.testing.assert_array_equal(blocks.join(cut, (3, 5), 2), image)
