// The Radiomics page's question follows the user to Compare. Its folds and shuffles mean other things there.
(() => {
  const SHARED = ["study", "outcome", "case", "control", "confounders", "subgroup", "regions", "families", "seed"];

  function carry({ target }) {
    const link = target.closest?.("a.keeps-settings");
    if (!link?.pathname.endsWith("/compare") || !location.pathname.endsWith("/radiomics")) return;
    link.search = new URLSearchParams([...new URLSearchParams(location.search)].filter(([name]) => SHARED.includes(name)));
  }

  // Before the link is followed, opened in a tab or copied.
  for (const kind of ["pointerdown", "click"]) addEventListener(kind, carry, true);
})();
