#pragma once

#include <string>
#include <string_view>

#include "outcome.hpp"

namespace palettize::app {

/// Safe as an element's text or as a quoted attribute.
std::string escaped(std::string_view text);

/// A whole page, with the style and the script. `body` is HTML, and the others are text.
Bytes html_page(std::string_view title, std::string_view command, std::string_view body);

/// Each holds a PNG, JPEG, GIF or WebP file.
std::string make_data_url(ByteView file);
std::string image_tag(ByteView file, std::string_view description);

/// A PNG with these very pixels, which is indexed if they have few enough colours.
Bytes encode_exact_picture(const Image& image);

/// The sizes, the outcome's figures, and those of `more` that it lacks.
std::vector<Figure> list_figures(const Outcome& outcome, const std::vector<Figure>& more);

/// Each with what it means, and which way is better.
std::string figure_list(const std::vector<Figure>& figures);

}  // namespace palettize::app
