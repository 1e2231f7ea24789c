// Draws each [data-figure] with Plotly, in the colours that the page's tokens have now. A point can carry a link.

function draw(chart) {
  const colour = (token) => {
    chart.style.color = token;
    return getComputedStyle(chart).color;
  };
  const figure = JSON.parse(chart.dataset.figure, (name, value) => (/^var\(--[\w-]+\)$/.test(value) ? colour(value) : value));
  figure.layout.font.family = getComputedStyle(chart).fontFamily;
  Plotly.react(chart, figure.data, figure.layout, { displayModeBar: false, responsive: true });
  chart.removeAllListeners("plotly_click");
  chart.on("plotly_click", ({ points: [point] }) => point.customdata && location.assign(point.customdata));
}

const drawAll = (root) => root.querySelectorAll("[data-figure]").forEach(draw);

document.addEventListener("htmx:load", ({ target }) => drawAll(target));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawAll(document));
drawAll(document);
