#pragma once

#include "palettize/animation.hpp"
#include "palettize/cluster.hpp"
#include "palettize/codec.hpp"
#include "palettize/error.hpp"
#include "palettize/files.hpp"
#include "palettize/image.hpp"
#include "palettize/metrics.hpp"
#include "palettize/options.hpp"
#include "palettize/palette.hpp"
#include "palettize/process.hpp"
#include "palettize/quantize.hpp"
#include "palettize/rewrite.hpp"
