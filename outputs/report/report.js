for (const chart of document.querySelectorAll(".chart")) {
  // ast: expressions are interpreted, because the page's security policy forbids eval.
  vegaEmbed(chart, JSON.parse(chart.dataset.spec), { actions: false, renderer: "svg", ast: true });
}
