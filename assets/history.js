// The History dialog: every setting tried, to name, reopen and mark as primary.
(() => {
  const MOST_UNNAMED = 200;

  CohortShape.history = async (change = {}) => (await CohortShape.post("history", { ...CohortShape.onShow(), ...change })).json();

  /** The page's address less its study, with the camera and colours of its 3-D views. */
  function look() {
    const [query, hash] = [location.search, location.hash.slice(1)].map((text) => new URLSearchParams(text));
    const { viewer } = CohortShape.page;
    query.delete("study");
    if (viewer?.element.isConnected) {
      const { azimuth, elevation, distance, centre } = viewer.camera;
      hash.set("look", JSON.stringify({ options: viewer.options, hidden: [...viewer.hidden], camera: { azimuth, elevation, distance, centre } }));
    }
    return `${query}#${hash}`;
  }

  function open() {
    const { element, dialog, go } = CohortShape;
    const [summary, list] = [element("p", { className: "help" }), element("ol", { className: "history" })];
    const frame = dialog("History", summary, list);
    const ask = (change) => frame.attempt(async () => draw(await CohortShape.history(change)));

    function draw({ entries, current, tries }) {
      summary.textContent = `${tries} ${tries === 1 ? "setting has" : "settings have"} been tried, and reports say so; a look at one subject doesn't count. Named views are the slides of Present, in the order that they were first tried.`;
      const first = entries.filter(({ name, primary, number }) => name || primary || number === current);
      const rest = entries.filter((entry) => !first.includes(entry)).reverse().slice(0, MOST_UNNAMED);
      list.replaceChildren(
        ...[...first, ...rest].map(({ number, name, primary, analysis, settings, address }) => {
          const isCurrent = number === current;
          const naming = element("input", { value: name, placeholder: isCurrent ? "Name this view" : "Name", ariaLabel: `Name of entry ${number}` });
          // Not redrawn, which would swallow the click that ended the typing.
          naming.onchange = () => frame.attempt(() => CohortShape.history({ entry: number, name: naming.value, look: isCurrent ? look() : undefined }));
          const star = element("button", { className: "button", ariaPressed: primary, onclick: () => ask({ primary: primary ? null : number }) }, "Primary");
          const reopen = element("button", { className: "button", disabled: isCurrent }, isCurrent ? "On show" : "Open");
          reopen.onclick = () => {
            frame.close();
            go(address);
          };
          const words = element("span", {}, element("strong", {}, `${number}. ${analysis}`), " ", element("span", { className: "help" }, settings));
          return element("li", {}, words, naming, star, reopen);
        }),
      );
    }
    ask();
  }

  addEventListener("click", ({ target }) => target.id === "open-history" && open());
})();
