// A deformation's response curves, with a cursor and a read-out that follow the slider.
CohortShape.Curves = class {
  constructor() {
    const { element } = CohortShape;
    this.plot = element("div", { className: "plot" });
    this.cursor = element("div", { className: "cursor" });
    this.readout = element("dl", { className: "readout" });
    this.basis = element("span");
    this.warning = element("strong", { className: "impossible" });
    this.chart = element("div", { className: "chart" }, this.plot, this.cursor);
    this.element = element("div", { className: "curves" }, this.readout, element("p", { className: "basis" }, this.basis, this.warning), this.chart, CohortShape.saveButtons());
    new ResizeObserver(() => this.figure && this.plot.offsetParent && this.redraw()).observe(this.chart);
  }

  async show(figure, config) {
    this.element.classList.toggle("no-chart", !figure);
    if (!figure || figure === this.figure) return;
    Object.assign(this, { figure, config });
    await this.redraw();
  }

  async redraw() {
    const size = { width: this.chart.clientWidth, height: this.chart.clientHeight, showlegend: false };
    await Plotly.react(this.plot, this.figure.data, { ...this.figure.layout, ...size }, { ...this.config, responsive: false });
    this.placeCursor();
  }

  /** `share` runs from -1 to 1 along the curves. */
  follow(deformation, share) {
    const { element, signed } = CohortShape;
    this.share = share;
    this.placeCursor();
    const last = deformation.impossible.length - 1;
    const indexOf = (along) => ((along + 1) / 2) * last;
    const valueAt = (values, along) => {
      const below = Math.min(Math.floor(indexOf(along)), last - 1);
      return values[below] + (indexOf(along) - below) * (values[below + 1] - values[below]);
    };
    this.basis.textContent = deformation.fixed ? "" : `Changes are from ${deformation.baseline}.`;
    this.warning.textContent = deformation.impossible[Math.round(indexOf(share))];
    const entries = deformation.curves.map(({ label, unit, colour, values }) => {
      const value = valueAt(values, share);
      const change = 100 * (value / valueAt(values, deformation.origin / deformation.reach) - 1);
      const amount = `${Math.abs(value) >= 10 ? value.toFixed(1) : value.toPrecision(3)} ${unit} `;
      const percent = element("span", {}, Number.isFinite(change) ? `${signed(change, 1)} %` : "");
      const entry = element("div", {}, element("dt", {}, label), element("dd", {}, amount, percent));
      entry.style.setProperty("--series", colour);
      return entry;
    });
    this.readout.replaceChildren(...entries);
  }

  placeCursor() {
    const box = this.plot._fullLayout?._size;
    if (!box) return;
    const left = box.l + ((this.share + 1) / 2) * box.w;
    Object.assign(this.cursor.style, { top: `${box.t}px`, height: `${box.h}px`, transform: `translateX(${left}px)` });
  }
};
