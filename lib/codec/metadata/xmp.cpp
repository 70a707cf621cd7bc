#include "codec/metadata/xmp.hpp"

#include <algorithm>

#include "base/format_text.hpp"
#include "codec/png/annotations.hpp"

namespace palettize {
namespace {

std::string as_xml(std::string_view text) {
  std::string xml;
  for (const char c : text) {
    if (std::string_view("&<>\t\r\n").contains(c)) {
      xml += format_text("&#{};", static_cast<int>(c));
    } else if (static_cast<std::uint8_t>(c) >= ' ') {
      xml += c;
    }
  }
  return xml;
}

// PNG's keywords that Dublin Core has a property for, and the kind of list that each takes.
constexpr std::array<std::array<std::string_view, 3>, 4> kDublinCore{
    {{"Title", "dc:title", "Alt"},
     {"Author", "dc:creator", "Seq"},
     {"Description", "dc:description", "Alt"},
     {"Copyright", "dc:rights", "Alt"}}};

}  // namespace

std::string xmp_with_text(const Annotations& annotations) {
  std::string xmp = annotations.xmp;
  std::string properties;
  std::string others;
  for (const TextField& field : read_png_text(annotations.png_chunks)) {
    const auto* known =
        std::ranges::find(kDublinCore, field.keyword, [](const auto& row) { return row[0]; });
    if (known != kDublinCore.end() && !(xmp + properties).contains((*known)[1])) {
      properties += format_text(
          "<{0}><rdf:{1}><rdf:li{2}>{3}</rdf:li></rdf:{1}></{0}>", (*known)[1], (*known)[2],
          (*known)[2] == "Alt" ? R"( xml:lang="x-default")" : "", as_xml(field.text));
    } else {
      others += format_text("<rdf:li>{}: {}</rdf:li>", as_xml(field.keyword), as_xml(field.text));
    }
  }
  if (!others.empty()) properties += "<png:Text><rdf:Seq>" + others + "</rdf:Seq></png:Text>";
  if (properties.empty()) return xmp;
  constexpr std::string_view kEnd = "</rdf:RDF>";
  if (!xmp.contains(kEnd)) {
    xmp =
        R"(<x:xmpmeta xmlns:x="adobe:ns:meta/">)"
        R"(<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"></rdf:RDF></x:xmpmeta>)";
  }
  return xmp.insert(xmp.rfind(kEnd),
                    R"(<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/")"
                    R"( xmlns:png="urn:palettize:png">)" +
                        properties + "</rdf:Description>");
}

}  // namespace palettize
