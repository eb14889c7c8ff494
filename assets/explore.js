// The Explore page's replies. They are written straight into the page, since React would take
// longer than the fit does.
(() => {
  const byId = (id) => document.getElementById(id);

  function ask(store, question = {}) {
    dash_clientside.set_props(store, { data: { ...question, settings: CohortShape.page.settings, at: Date.now() } });
  }

  function choosePanes(keys) {
    history.replaceState(null, "", `#panes=${keys.join(",")}`);
    const components = Math.max(...keys.map((key) => Number(key.match(/^pc(\d+)$/)?.[1] ?? 0)));
    dash_clientside.set_props({ setting: "principal_components" }, { value: components });
    if (!keys.includes("subject")) CohortShape.page.subject = null;
  }

  function viewerOptions() {
    const named = new URLSearchParams(location.hash.slice(1)).get("panes")?.split(",") ?? [];
    const panes = ["mode", "difference"].map((usual, index) => (/^(mode|difference|pc\d+)$/.test(named[index]) ? named[index] : usual));
    return { panes, onChoose: choosePanes, onNeedCertainty: () => ask("doubted") };
  }

  (window.dash_clientside ??= {}).explore = {
    async drawPicture(reply) {
      const { element, page, table } = CohortShape;
      if (!page.isCurrent(reply) || page.refuses(reply)) return dash_clientside.no_update;
      const changes = reply.changes.flatMap(([change, interval], index) => [
        index ? ", " : " ",
        element("strong", {}, change),
        " ",
        element("span", { className: "interval" }, interval),
      ]);
      byId("finding").replaceChildren(reply.opening, ...changes, ".");
      byId("differences").replaceChildren(table(reply.differences));
      page.showNotes(reply.remarks);
      const viewer = page.mountViewer(`explore ${page.study}`, viewerOptions());
      await viewer.show(reply.scene);
      if (page.autoplay && !matchMedia("(prefers-reduced-motion)").matches) viewer.play();
      page.autoplay = false;
      if (page.subject) ask("picked", { subject: page.subject });
      return reply.settings;
    },

    async drawEvidence(reply) {
      const { page, table } = CohortShape;
      if (!page.isCurrent(reply)) return;
      byId("verdict").textContent = reply.verdict;
      byId("performance").replaceChildren(table(reply.performance));
      const plot = await Plotly.react(byId("scores"), { ...reply.scores, config: page.viewer.style.config });
      plot.removeAllListeners("plotly_click");
      plot.on("plotly_click", ({ points: [point] }) => {
        Object.assign(page, { subject: reply.subjects[point.customdata], scrollToSubject: true });
        ask("picked", { subject: page.subject });
      });
      if (!page.isCurrent(reply)) return;
      page.markPending("evidence", false);
      page.viewer.requestCertainty();
    },

    drawSubject(reply) {
      const { page } = CohortShape;
      if (!page.isCurrent(reply)) return;
      page.viewer.showSubject(reply.shape);
      if (page.scrollToSubject) scrollTo({ top: 0, behavior: "smooth" });
      page.scrollToSubject = false;
    },

    drawCertainty(reply) {
      if (CohortShape.page.isCurrent(reply)) CohortShape.page.viewer.showCertainty(reply);
    },
  };
})();
