// One deformation on show: its caption, 3-D view, colour bar, cross-sections and curves.
CohortShape.Pane = class {
  static COMPONENTS = 5;
  static MEANINGS = { signed: "mm outwards", size: "mm moved", differs: "mm moved", z: "z, outwards" };

  constructor(viewer, key) {
    const { element, Curves, Section, Surfaces } = CohortShape;
    Object.assign(this, { viewer, key, surfaces: new Surfaces(viewer.camera), curves: new Curves() });
    this.choice = element("select", { ariaLabel: "What this view shows", onchange: () => viewer.choose(this, this.choice.value) });
    this.question = element("p", { className: "help" });
    this.position = element("output", { className: "position" });
    this.ends = [element("span"), element("span")];
    this.ramp = element("span", { className: "ramp" });
    this.legend = element("span", { className: "not-significant" }, "not significant");
    this.colourBar = element("div", { className: "colour-bar" }, this.ends[0], this.ramp, this.ends[1], this.legend);
    this.sections = ["Short axis", "Long axis"].map((title, index) => new Section(title, (shift) => viewer.movePlane(index, shift)));
    this.enlarge = element("button", { className: "icon", title: "Enlarge", ariaLabel: "Enlarge", ariaPressed: false, onclick: () => viewer.toggleEnlarged(this) }, "⤢");
    const save = element("button", { className: "icon text", title: "Save this view as a picture", onclick: () => this.download() }, "PNG");
    const sections = element("div", { className: "sections" }, ...this.sections.map((section) => section.element));
    this.element = element(
      "section",
      { className: "pane" },
      element("header", {}, this.choice, save, this.enlarge, this.question),
      element("div", { className: "stage" }, this.surfaces.element, this.position, this.colourBar, sections),
    );
    new ResizeObserver(() => viewer.resized(this)).observe(this.surfaces.element);
  }

  get deformation() {
    return this.viewer.deformations[this.key];
  }

  get visible() {
    return Boolean(this.deformation) && this.element.offsetParent !== null;
  }

  /** The parts that the slider doesn't move. */
  caption() {
    const { element, Pane } = CohortShape;
    const titles = Object.fromEntries(Object.entries(this.viewer.deformations).map(([key, { title }]) => [key, title]));
    for (let number = 1; this.viewer.onChoose && number <= Pane.COMPONENTS; number++) {
      titles[`pc${number}`] ??= `Principal component ${number}`;
    }
    this.choice.replaceChildren(...Object.entries(titles).map(([value, title]) => element("option", { value }, title)));
    this.choice.value = this.key;
    this.choice.disabled = this.viewer.compared;
    this.element.classList.toggle("absent", !this.deformation);
    this.curves.element.classList.toggle("absent", !this.deformation);
    this.question.textContent = this.question.title = this.deformation?.question ?? "Not available under these settings.";
  }

  get share() {
    return this.deformation.fixed ? 1 : this.viewer.share;
  }

  async drawShapes(coarse = this.viewer.moving) {
    const { viewer, deformation } = this;
    const position = this.share * deformation.reach;
    const colours = this.colours();
    let [values, factor] = [colours?.values, position - deformation.origin];
    if (!colours?.isSigned) factor = Math.abs(factor);
    if (colours?.neutral) [values, factor] = [values.map((differs, i) => (differs ? factor * deformation.size[i] : colours.low)), 1];
    this.drawn = { colours, share: this.share, shapes: viewer.shapesAt(deformation.step, position, { values, factor, coarse }) };
    await this.surfaces.draw(viewer.style, this.drawn.shapes, colours, viewer.cutPlane(), this.ghost(this.drawn.shapes));
  }

  /** What stands around the 3-D view: its position, colour bar, cross-sections and read-out. */
  follow() {
    const { signed } = CohortShape;
    const { viewer, deformation, drawn: { colours, share, shapes } } = this;
    if (!deformation) return;
    this.position.textContent = deformation.fixed ? "" : `${signed(share * deformation.reach, deformation.reach < 2 ? 2 : 1)} ${deformation.unit}`;
    const mark = deformation.marks.find(([at]) => Math.abs(at - share * deformation.reach) < 0.005);
    if (mark) this.position.textContent = mark[1];
    if (viewer.scale && this.key === "difference") this.position.textContent = `${deformation.unit} ${viewer.outcomeValue}`;
    this.position.dataset.phases = viewer.options.phase === "both" ? `${viewer.phases[0]} left, ${viewer.phases[1]} right` : "";
    this.showColourBar(colours);
    this.sections.forEach((section, index) => section.draw(viewer.plane(index), viewer.stage.radius, shapes, viewer.ghostOf(deformation).shapes));
    this.curves.follow(deformation, share);
  }

  /** The mean: rings around a surface, and a line from each landmark back to where it started. */
  ghost(shapes) {
    const { viewer } = this;
    if (!viewer.options.ghost || viewer.options.phase === "both") return null;
    const at = (points, index) => points.map((values) => values[index]);
    const trails = viewer.ghostOf(this.deformation).shapes.flatMap(({ surface, points }, part) =>
      surface.faces.length ? [] : Array.from(points[0], (_, index) => [at(points, index), at(shapes[part].points, index)]),
    );
    return [...viewer.ghostRings(this.deformation), ...trails];
  }

  /** The scale is that of the slider's end, so that a colour means the same at every position. */
  colours() {
    const { Pane } = CohortShape;
    const { viewer, deformation } = this;
    const { colour } = viewer.options;
    // Only the difference is tested vertex by vertex.
    const kind = colour === "differs" && !deformation.differs ? "signed" : colour;
    const sharing = viewer.compared ? viewer.panes.map((pane) => pane.deformation) : [deformation];
    if (!(kind in Pane.MEANINGS && deformation[kind])) return null;
    const values = deformation[kind];
    const high = kind === "z" ? 4 : Number(Math.max(...sharing.map(({ reach, origin, largest }) => (reach - origin) * largest[kind])).toPrecision(2)) || 1;
    const isSigned = kind === "signed" || kind === "z";
    const ramp = viewer.style.scales[isSigned ? "signed" : kind];
    const colours = { values, ramp, scale: ramp, isSigned, low: isSigned ? -high : 0, high, meaning: Pane.MEANINGS[kind] };
    if (kind !== "differs") return colours;
    // What isn't significant lies below zero, so that it never takes the colour of a small distance.
    const { colour: neutral, share } = viewer.style.notSignificant;
    const zero = (0.95 * share) / (1 + share);
    const scale = [[0, neutral], [zero, neutral], ...ramp.map(([at, tint]) => [(share + at) / (1 + share), tint])];
    return { ...colours, scale, neutral, low: -share * high };
  }

  showColourBar(colours) {
    const { signed } = CohortShape;
    this.colourBar.hidden = !colours;
    if (!colours) return;
    const { ramp, isSigned, neutral, high, meaning } = colours;
    const decimals = Math.max(0, 1 - Math.floor(Math.log10(high)));
    this.ends[0].textContent = isSigned ? signed(-high, decimals) : "0";
    this.ends[1].textContent = `${isSigned ? signed(high, decimals) : high} ${meaning}`;
    this.ramp.style.background = `linear-gradient(to right, ${ramp.map(([at, tint]) => `${tint} ${100 * at}%`)})`;
    this.legend.hidden = !neutral;
    this.legend.style.setProperty("--neutral", neutral ?? "");
  }

  async download() {
    if (this.viewer.moving) await this.drawShapes(false);
    const title = [this.deformation.title, this.position.textContent, this.viewer.options.phase, this.curves.warning.textContent].filter(Boolean).join(", ");
    return this.surfaces.download(title, this.colours(), `cohortshape-${this.key}`);
  }
};
