// Presenting: large type, no controls, arrow keys through the views, and space to play.
(() => {
  let show = null;

  function start(views) {
    const { element } = CohortShape;
    const button = (text, ariaLabel, onclick) => element("button", { className: "icon", ariaLabel, title: ariaLabel, onclick }, text);
    const [title, words, count] = [element("h1", {}), element("p", {}), element("span", { className: "help" })];
    const keys = element("div", { className: "row" }, button("‹", "Previous view", () => step(-1)), count, button("›", "Next view", () => step(1)), button("×", "Stop presenting", stop));
    show = { views, at: 0, title, words, count, bar: element("header", { className: "slide", ariaLive: "polite" }, element("div", {}, title, words), keys) };
    document.body.prepend(show.bar);
    document.body.classList.add("presenting");
    // A browser may refuse, as in a frame; the view is then as large as the window.
    document.documentElement.requestFullscreen?.().catch(() => {});
    open();
  }

  function open() {
    const { name, words, address } = show.views[show.at];
    [show.title.textContent, show.words.textContent] = [name, words ?? (address.includes("/patient?") ? "From a research tool. Not for diagnosis." : "")];
    show.count.textContent = `${show.at + 1} of ${show.views.length}`;
    CohortShape.go(address);
  }

  function step(by) {
    if (!show.views[show.at + by]) return;
    show.at += by;
    open();
  }

  function stop() {
    if (!show) return;
    show.bar.remove();
    show = null;
    document.body.classList.remove("presenting");
    if (document.fullscreenElement) document.exitFullscreen();
    dispatchEvent(new Event("resize"));
  }

  const ACTIONS = { ArrowRight: () => step(1), PageDown: () => step(1), ArrowLeft: () => step(-1), PageUp: () => step(-1), Escape: stop };
  ACTIONS[" "] = () => {
    const { viewer } = CohortShape.page;
    if (viewer?.element.isConnected) viewer.playing ? viewer.pause() : viewer.play();
  };
  // Before the 3-D view and the slider, which take arrow keys too.
  const onKey = (event) => {
    if (!show || !ACTIONS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    ACTIONS[event.key]();
  };
  addEventListener("keydown", onKey, { capture: true });
  document.addEventListener("fullscreenchange", () => document.fullscreenElement || stop());

  addEventListener("click", async ({ target }) => {
    if (target.id !== "open-present") return;
    const { entries } = await CohortShape.history();
    const views = entries.filter(({ name }) => name);
    const here = { name: document.querySelector(".study-name").textContent, words: "Name views in History to step through them.", address: location.href };
    start(views.length ? views : [here]);
  });

  (window.dash_clientside ??= {}).present = { tour: (views) => void start(views) };
})();
