// Fills the page, from the top.

followTheme();
followLayout();
followTravel();
showVerdict();
showWindow();
showTimeline();
showGraph();
showStacks();
showConnections();
showQueues();
showMatrix();
showFigures();
$("footer").textContent = `Written by verbscope ${data.version}.`;
// Only now is it laid out: it may have grown a scroll bar since the canvases were measured.
redraw();
