#include "report/viewer.hpp"

#include "base/format_text.hpp"

namespace palettize::app {

std::string make_viewer(cv::Size size, const ViewerLayers& layers) {
  std::string tools;
  std::string stack = format_text(R"(<div class="layer after">{}</div>)", layers.after);
  if (!layers.errors.empty()) {
    tools = R"(<label><input type="checkbox" id="show-errors"> Error map</label>)";
    stack += format_text(R"(<div class="layer errors" hidden>{}</div>)", layers.errors);
  }
  if (!layers.before.empty()) {
    stack += format_text(
        R"(<div class="layer before">{}</div><div class="divider" role="slider" tabindex="0" aria-label="Divider" aria-valuemin="0" aria-valuemax="100"><span>◂▸</span></div>)"
        R"(<span class="tag">Before</span><span class="tag">After</span>)",
        layers.before);
  }
  return format_text(
      R"(<div id="inspector"><div class="tools"><button data-zoom="fit">Fit</button><button data-zoom="1">100%</button><button data-zoom="8">800%</button>)"
      R"(<button data-step="0.5" aria-label="Zoom out">−</button><button data-step="2" aria-label="Zoom in">+</button><output id="zoom"></output>)"
      R"({}<label>Background <select id="background"><option>checked</option><option>light</option><option>dark</option></select></label></div>)"
      R"(<div id="viewer" tabindex="0" aria-label="The picture" data-width="{}" data-height="{}">{}</div></div>)"
      "<p>Drag or use the arrow keys to pan. Zoom with + and −, a double click, a pinch, or Ctrl "
      "and the wheel; 0 fits, and 1 gives 100%.</p>\n",
      tools, size.width, size.height, stack);
}

}  // namespace palettize::app
