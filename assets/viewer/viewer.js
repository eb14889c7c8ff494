// Panes under one camera and one slider. It draws what analysis/figures/scene.py describes,
// and morphs it here: moving the slider makes no request.
CohortShape.Viewer = class {
  static PERIOD_MS = 5000;
  static BEAT_MS = 1600;
  static REST_MS = 500;

  /**
   * `panes` are the deformations to show. `compared` panes are fixed, and share one colour scale.
   * `onChoose` is told what the panes should show, and may fetch a component that is missing.
   * `onNeedCertainty` should fetch what `showCertainty` takes.
   */
  constructor({ panes = ["mode", "difference"], compared = false, onChoose = null, onNeedCertainty = null }) {
    const { element, Camera, Pane, Toolbar } = CohortShape;
    Object.assign(this, { compared, onChoose, onNeedCertainty, share: 2 / 3, moved: false, playing: false, deformations: {}, hidden: new Set(), shifts: [0, 0] });
    this.options = { colour: "signed", cut: "none", ghost: false, sections: !compared, bands: false, scale: "relative", phase: "" };
    this.stale = new Set();
    this.camera = new Camera(() => this.invalidate("camera"));
    this.panes = (compared ? panes : [panes[0], panes.at(-1)]).map((key) => new Pane(this, key));
    this.toolbar = new Toolbar(this);
    this.remark = element("p", { className: "help remark", role: "status" });
    this.element = element(
      "div",
      { className: compared ? "viewer card compared no-sections" : "viewer card" },
      this.toolbar.element,
      element("div", { className: "panes" }, ...this.panes.map((pane) => pane.element)),
      this.toolbar.transport,
      element("div", { className: "panes" }, ...this.panes.map((pane) => pane.curves.element)),
      this.remark,
    );
  }

  /** Resolves once the shapes are drawn. The camera, the slider and the options stay as they are. */
  show(scene) {
    const { geometry, unpack } = CohortShape;
    Object.assign(this, { certainty: null, asked: false, scale: scene.scale, stage: scene.stage, style: scene.style, mean: unpack(scene.mean), ghosts: null });
    const known = this.surfaces ?? [];
    this.surfaces = scene.surfaces.map(
      (surface) =>
        known.find((old) => old.packedFaces === surface.faces && ["structure", "phase", "start"].every((key) => old[key] === surface[key])) ?? {
          ...geometry.drawable(surface, unpack(surface.faces, Uint32Array), false),
          packedFaces: surface.faces,
          coarse: surface.standIn && geometry.drawable(surface, unpack(surface.standIn, Uint32Array), true),
        },
    );
    this.phases = [...new Set(this.surfaces.map(({ phase }) => phase))];
    const choices = this.phases.length === 2 ? [...this.phases, "both", "beat"] : this.phases;
    if (!choices.includes(this.options.phase)) this.options.phase = this.phases[0];
    this.deformations = Object.fromEntries(Object.entries(scene.deformations).map(([key, data]) => [key, this.unpacked(data)]));
    this.element.classList.toggle("fixed", Object.values(this.deformations).every(({ fixed }) => fixed));
    // Until the slider is moved, it stands where the difference is the cases' own mean.
    if (!this.moved) this.share = this.groupShares[1] ?? 2 / 3;
    if (this.deformations.patient && !known.length) this.options.colour = "z";
    // A pane whose confounder is gone shows the next one instead.
    scene.panes?.forEach((key, index) => this.panes[index].deformation || (this.panes[index].key = key));
    const onlyPoints = this.surfaces.every(({ faces }) => !faces.length);
    // Points say little without the lines that show where they moved from.
    if (onlyPoints && !known.length) this.options.ghost = true;
    this.element.classList.toggle("only-points", onlyPoints);
    this.toolbar.describe(scene);
    this.stir();
    return this.invalidate("captions", "shapes", "curves");
  }

  /** Where on the slider the controls' and the cases' means lie, if there are groups. */
  get groupShares() {
    const { difference } = this.deformations;
    return difference?.marks.map(([position]) => position / difference.reach) ?? [];
  }

  showSubject(data) {
    this.deformations.subject = this.unpacked(data);
    const pane = this.panes.find(({ key }) => key === "subject") ?? this.enlarged ?? this.panes[1];
    pane.key = "subject";
    return this.invalidate("captions", "shapes", "curves");
  }

  get wantsCertainty() {
    return this.options.bands || this.options.colour === "differs";
  }

  requestCertainty() {
    if (!this.wantsCertainty || this.asked) return;
    this.asked = true;
    this.onNeedCertainty();
  }

  showCertainty(certainty) {
    const { difference } = this.deformations;
    this.certainty = certainty;
    difference.differs = CohortShape.unpack(certainty.differs);
    difference.largest.differs = difference.largest.size;
    return this.invalidate("shapes", "curves");
  }

  unpacked(data) {
    const { unpack } = CohortShape;
    const [step, signed] = [unpack(data.step), unpack(data.signed)];
    const size = signed.map((_, i) => Math.hypot(step[3 * i], step[3 * i + 1], step[3 * i + 2]));
    // A few stray vertices shouldn't wash out the colours of all the others.
    const nearLargest = (values) => values.map(Math.abs).sort()[Math.floor(0.99 * (values.length - 1))];
    return { ...data, z: data.z && unpack(data.z), step, signed, size, largest: { signed: nearLargest(signed), size: nearLargest(size) } };
  }

  choose(pane, key) {
    pane.key = key;
    this.onChoose?.(this.panes.map((each) => each.key));
    this.invalidate("captions", "shapes", "curves");
  }

  set(options) {
    Object.assign(this.options, options);
    this.element.classList.toggle("no-sections", !this.options.sections);
    this.ghosts = null;
    this.requestCertainty();
    this.invalidate("shapes", "curves");
  }

  reveal(structure, shown) {
    this.hidden[shown ? "delete" : "add"](structure);
    this.set({});
  }

  movePlane(index, shift) {
    this.shifts[index] = shift;
    this.stir();
    this.set({});
  }

  /** `share` runs from -1 to 1 over each deformation's reach. */
  moveTo(share) {
    Object.assign(this, { share, moved: true });
    this.stir();
    return this.invalidate("shapes");
  }

  /** Dense surfaces give way to their stand-ins until they have been at rest for a moment. */
  stir() {
    clearTimeout(this.resting);
    this.moving = this.surfaces.some(({ coarse }) => coarse);
    if (!this.moving) return;
    this.resting = setTimeout(() => {
      if (this.playing || this.options.phase === "beat" || this.nextFrame) return this.element.isConnected && this.stir();
      this.moving = false;
      this.invalidate("shapes");
    }, CohortShape.Viewer.REST_MS);
  }

  /** The continuous outcome's value at the slider. */
  get outcomeValue() {
    const [mean, sd] = this.scale;
    return Number((mean + sd * this.share * this.deformations.difference.reach).toPrecision(4));
  }

  set outcomeValue(value) {
    const [mean, sd] = this.scale;
    this.moveTo(Math.max(-1, Math.min(1, (value - mean) / sd / this.deformations.difference.reach)));
  }

  toggleEnlarged(pane) {
    this.enlarged = this.enlarged === pane ? null : pane;
    this.element.classList.toggle("enlarged", Boolean(this.enlarged));
    for (const each of this.panes) {
      each.element.hidden = each.curves.element.hidden = Boolean(this.enlarged) && each !== pane;
      each.enlarge.ariaPressed = each === this.enlarged;
    }
    this.invalidate("shapes", "curves");
  }

  resized(pane) {
    const { clientWidth, clientHeight } = pane.surfaces.element;
    const drawn = pane.surfaces.plot.layout;
    if (pane.visible && drawn && (drawn.width !== clientWidth || drawn.height !== clientHeight)) this.invalidate("shapes");
  }

  play() {
    this.playing = this.moved = true;
    this.started = performance.now() - (Math.asin(this.share) / (2 * Math.PI)) * CohortShape.Viewer.PERIOD_MS;
    this.invalidate("shapes");
  }

  pause() {
    this.playing = false;
    this.toolbar.follow();
  }

  dispose() {
    this.pause();
    this.element.remove();
    // A browser allows only a few WebGL contexts.
    for (const pane of this.panes) Plotly.purge(pane.surfaces.plot);
  }

  /** The phase option is a phase's name, or "both" or "beat" where there are just two. */
  shownSurfaces() {
    const { phase } = this.options;
    const shown = phase === "both" ? this.phases : [phase === "beat" ? this.phases[0] : phase];
    return this.surfaces.filter((surface) => shown.includes(surface.phase) && !this.hidden.has(surface.structure));
  }

  /** The surfaces at a position along a step, each with its vertices' `values` times `factor`. */
  shapesAt(step, position, { values, factor, coarse }) {
    const { geometry } = CohortShape;
    return this.shownSurfaces().map((whole) => {
      const surface = (coarse && whole.coarse) || whole;
      const at = (vertices) => [...geometry.morph(vertices, this.mean, step, position), values && geometry.gather(vertices, values, factor)];
      let arrays = at(surface.vertices);
      const later = this.options.phase === "beat" && this.laterPhaseOf(surface);
      if (later) {
        const squeezed = at(surface.vertices.map((vertex) => vertex - surface.start + later.start));
        const share = (1 - Math.cos((2 * Math.PI * this.now) / CohortShape.Viewer.BEAT_MS)) / 2;
        arrays = arrays.map((own, which) => own?.map((value, i) => value + share * (squeezed[which][i] - value)));
      }
      const side = this.options.phase === "both" ? 2 * this.phases.indexOf(surface.phase) - 1 : 0;
      return { surface, points: arrays.slice(0, 3), values: arrays[3], beside: side * 0.55 * this.stage.radius };
    });
  }

  laterPhaseOf({ structure, start, stop }) {
    return this.surfaces.find((other) => other.structure === structure && other.phase === this.phases[1] && other.stop - other.start === stop - start);
  }

  /** The short-axis (0) or long-axis (1) plane. */
  plane(index) {
    const { radius, pivot, axes: [length, width, depth] } = this.stage;
    const front = depth.map((value) => -value);
    // A heart's short axis is seen from the apex, as a scan's and the bullseye are.
    const [normal, up] = index ? [front, length] : [length, this.stage.views === "other" ? depth : front];
    const shift = this.shifts[index];
    return { normal, up, right: width, shift, offset: CohortShape.geometry.dot(normal, pivot) + shift * radius };
  }

  cutPlane() {
    return this.options.cut === "none" ? null : this.plane(Number(this.options.cut));
  }

  /** The shape that a deformation is told from: the mean, or the controls' for a group difference. */
  ghostOf({ step, origin }) {
    this.ghosts ??= {};
    return (this.ghosts[origin] ??= { shapes: this.shapesAt(step, origin, { coarse: true }) });
  }

  /** Rings of that shape. Transparent faces would be drawn out of order. */
  ghostRings(deformation) {
    const { geometry } = CohortShape;
    const ghost = this.ghostOf(deformation);
    if (!ghost.rings) {
      const levels = Array.from({ length: 15 }, (_, index) => ((index - 7) / 7.5) * this.stage.radius);
      const planes = [this.plane(1), ...levels.map((offset) => ({ normal: this.stage.axes[0], offset }))];
      ghost.rings = planes.flatMap((plane) => ghost.shapes.flatMap(({ surface, points }) => geometry.slice(points, surface.faces, plane)));
    }
    return ghost.rings;
  }

  /** Ask for a frame. Requests that come faster than frames are drawn share one. */
  invalidate(...parts) {
    for (const part of parts) this.stale.add(part);
    this.nextFrame ??= Promise.allSettled([this.frame])
      .then(() => new Promise(requestAnimationFrame))
      .then(() => {
        this.nextFrame = null;
        return (this.frame = this.drawFrame());
      });
    return this.nextFrame;
  }

  async drawFrame() {
    const { stale } = this;
    this.stale = new Set();
    if (!this.element.isConnected) this.playing = false;
    if (this.playing) this.share = Math.sin((2 * Math.PI * (performance.now() - this.started)) / CohortShape.Viewer.PERIOD_MS);
    const beating = this.options.phase === "beat" && this.element.isConnected;
    this.now = performance.now();
    if (beating) this.ghosts = null;
    if ((this.playing || beating) && !this.moving) this.stir();
    if (stale.has("captions")) for (const pane of this.panes) pane.caption();
    const panes = this.panes.filter((pane) => pane.visible);
    for (const pane of panes) {
      if (stale.has("shapes")) await pane.drawShapes();
      else if (stale.has("camera")) await pane.surfaces.aim();
    }
    // Written last, since a write before the views measure themselves forces a layout.
    this.toolbar.follow();
    if (stale.has("shapes")) for (const pane of panes) pane.follow();
    if (stale.has("curves")) {
      this.remark.textContent = this.wantsCertainty ? (this.certainty?.words ?? "Resampling…") : "";
      for (const pane of panes) {
        const figures = (this.options.bands && this.certainty?.curves[pane.key]) || pane.deformation;
        await pane.curves.show(this.compared ? null : figures[this.options.scale], this.style.config);
      }
    }
    if (this.playing || beating) this.invalidate("shapes");
  }
};
