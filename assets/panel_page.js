// The replies of every analysis page but Explore: a finding, panels and perhaps a 3-D scene.
(window.dash_clientside ??= {}).panel_page = {
  async draw(reply) {
    const { page, showPanels, go } = CohortShape;
    const byId = (id) => document.getElementById(id);
    if (!page.isCurrent(reply)) return;
    const { classList } = byId("results");
    // A partial result may arrive after the whole one.
    if (reply.partial && !classList.contains("running")) return;
    classList.toggle("running", Boolean(reply.running || reply.partial));
    classList.toggle("partial", Boolean(reply.partial));
    if (page.refuses(reply) || reply.running) return;
    page.given = reply.given;
    byId("finding").textContent = reply.finding;
    page.showNotes([...reply.left_out, ...reply.notes]);
    await page.mountViewer(`${reply.view} ${page.study}`, reply.scene)?.show(reply.scene);
    await showPanels(byId("panels"), reply, (chosen) => {
      const address = new URL(document.querySelector("a.keeps-settings").href);
      for (const [name, value] of Object.entries(chosen)) if (value) address.searchParams.set(name, value);
      go(address.href);
    });
    dispatchEvent(new CustomEvent("panels-drawn", { detail: reply }));
  },
};
