// The one camera of all panes. Plotly's own controls would lose a drag at each frame of an animation.
CohortShape.Camera = class {
  static HOME = { azimuth: -0.12, elevation: 0.42 };
  static VIEWS = {
    heart: { Anterior: [0, 0], Inferior: [180, 0], "RV side": [-90, 0], "LV side": [90, 0], Base: [0, 90], Apex: [0, -90] },
    unsided: { "Side 1": [0, 0], "Side 2": [180, 0], "RV side": [-90, 0], "LV side": [90, 0], Base: [0, 90], Apex: [0, -90] },
    other: { Front: [0, 0], Back: [180, 0], Right: [-90, 0], Left: [90, 0], Top: [0, 90], Bottom: [0, -90] },
  };

  constructor(onMove) {
    this.onMove = onMove;
    this.reset();
  }

  reset() {
    Object.assign(this, CohortShape.Camera.HOME, { distance: 1.42, centre: [0, 0, 0] });
  }

  lookFrom([azimuth, elevation]) {
    this.turn((azimuth * Math.PI) / 180 - this.azimuth, (elevation * Math.PI) / 180 - this.elevation);
  }

  turn(azimuth, elevation) {
    this.azimuth += azimuth;
    this.elevation = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, this.elevation + elevation));
    this.onMove();
  }

  zoom(factor) {
    this.distance = Math.max(0.3, Math.min(6, this.distance * factor));
    this.onMove();
  }

  pan(across, down) {
    const { right, up } = this.axes();
    this.centre = this.centre.map((value, axis) => value + this.distance * (down * up[axis] - across * right[axis]));
    this.onMove();
  }

  axes() {
    const [sinA, cosA, sinE, cosE] = [this.azimuth, this.elevation].flatMap((angle) => [Math.sin(angle), Math.cos(angle)]);
    return { out: [sinA * cosE, -cosA * cosE, sinE], right: [cosA, sinA, 0], up: [-sinA * sinE, cosA * sinE, cosE] };
  }

  /** Plotly's field of view is vertical, so a tall pane needs the camera farther off. */
  forPlotly({ clientWidth, clientHeight }) {
    const distance = this.distance * Math.max(1, clientHeight / clientWidth);
    const { out, up } = this.axes();
    const named = ([x, y, z]) => ({ x, y, z });
    const eye = this.centre.map((value, axis) => value + distance * out[axis]);
    return { eye: named(eye), center: named(this.centre), up: named(up) };
  }

  /** Drag turns; a right or shifted drag pans; the wheel zooms; so do the arrow keys, + and -. */
  steerFrom(area) {
    let last = null;
    area.addEventListener("pointerdown", (event) => {
      last = event;
      area.setPointerCapture(event.pointerId);
    });
    area.addEventListener("lostpointercapture", () => (last = null));
    area.addEventListener("pointermove", (event) => {
      if (last?.pointerId !== event.pointerId) return;
      const [across, down] = [event.clientX - last.clientX, event.clientY - last.clientY].map((pixels) => pixels / area.clientHeight);
      last = event;
      if (event.shiftKey || event.buttons > 1) this.pan(0.83 * across, 0.83 * down);
      else this.turn(-4 * across, 4 * down);
    });
    area.addEventListener("contextmenu", (event) => event.preventDefault());

    // A wheel that is already scrolling the page goes on doing so as the pointer crosses a pane.
    let scrolledAt = -Infinity;
    addEventListener("scroll", () => (scrolledAt = performance.now()), { passive: true });
    const wheel = (event) => {
      event.stopPropagation();
      if (performance.now() - scrolledAt < 400) return;
      event.preventDefault();
      this.zoom(Math.exp(Math.max(-0.15, Math.min(0.15, event.deltaY / 600))));
    };
    area.addEventListener("wheel", wheel, { capture: true, passive: false });

    const keys = {
      ArrowLeft: () => this.turn(0.15, 0),
      ArrowRight: () => this.turn(-0.15, 0),
      ArrowUp: () => this.turn(0, -0.15),
      ArrowDown: () => this.turn(0, 0.15),
      "+": () => this.zoom(0.9),
      "-": () => this.zoom(1 / 0.9),
    };
    area.addEventListener("keydown", (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
    });
  }
};
