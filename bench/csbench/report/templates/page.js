const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Sorting. Cells with no number stay last in both directions, so that a failure never tops a table.
for (const header of all("th")) {
  header.addEventListener("click", () => {
    const table = header.closest("table");
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of all("th", table)) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const rows = all("tbody tr", table).map((row) => {
      const text = row.cells[header.cellIndex].textContent;
      return { row, text, value: header.cellIndex ? parseFloat(text.replace(/,(?=\d)/g, "")) : NaN };
    });
    rows.sort((a, b) => isNaN(a.value) - isNaN(b.value)
      || sign * (a.value - b.value || a.text.localeCompare(b.text, "en", { numeric: true })));
    table.tBodies[0].append(...rows.map(({ row }) => row));
  });
}

const highlight = (chart, index) => {
  for (const series of all(".series", chart)) series.classList.toggle("faded", index !== null && series.dataset.series !== index);
};

// A switch hides its solver in every chart, table and gallery.
for (const label of all("[data-switch]")) {
  const index = label.dataset.switch;
  label.addEventListener("change", ({ target: { checked } }) => {
    for (const part of all(`[data-series="${index}"]`)) part.classList.toggle("off", !checked);
    for (const box of all(`[data-switch="${index}"] input`)) box.checked = checked;
    highlight(label.closest(".chart"), null);
  });
  label.addEventListener("pointerenter", () => highlight(label.closest(".chart"), label.control.checked ? index : null));
  label.addEventListener("pointerleave", () => highlight(label.closest(".chart"), null));
}

// The nearest point's values, under a mouse or a finger.
const tip = document.getElementById("tip");
for (const title of all(".point title")) {
  title.parentNode.dataset.tip = title.textContent;
  title.remove();
}
for (const svg of all(".chart > svg")) {
  const show = ({ clientX: x, clientY: y }) => {
    let nearest = null, least = 30;
    for (const point of all(".series:not(.off) .point", svg)) {
      const box = point.getBoundingClientRect();
      const distance = Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y);
      if (distance < least) [nearest, least] = [point, distance];
    }
    tip.hidden = !nearest;
    highlight(svg, nearest && nearest.parentNode.dataset.series);
    if (!nearest) return;
    tip.textContent = nearest.dataset.tip;
    tip.style.left = `${Math.max(4, Math.min(x + 12, innerWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${Math.max(4, y - tip.offsetHeight - 12)}px`;
  };
  svg.addEventListener("pointermove", show);
  svg.addEventListener("pointerdown", show);
  svg.addEventListener("mouseleave", () => {
    tip.hidden = true;
    highlight(svg, null);
  });
}
addEventListener("scroll", () => (tip.hidden = true));
