// Fitting a page or a report to paper.
(() => {
  // The printable area of both A4 and Letter paper, in pixels.
  const PAPER = { width: 700, height: 940 };
  addEventListener("beforeprint", () => {
    const { offsetWidth, offsetHeight } = document.querySelector("#results, .report") ?? document.body;
    const fitted = document.querySelector('[data-view="patient"]') ? PAPER.height / offsetHeight : 1;
    document.body.style.setProperty("--printed-width", `${offsetWidth}px`);
    document.body.style.setProperty("--printed-zoom", Math.min(PAPER.width / offsetWidth, fitted));
  });
})();
