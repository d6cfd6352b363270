#pragma once

#include "render/document.hpp"

// For html_renderer.cpp.
namespace kerntime::html {

// Safe in an element and in a quoted attribute.
std::string escaped(std::string_view raw);

// A position from 0 to 1, as a CSS or SVG length.
std::string percent(double position);

// The class that sets the variable --ink.
std::string class_of(doc::ink colour);

// `number` tells the page's timelines apart.
std::string drawn(const doc::timeline& picture, int number);
std::string drawn(const doc::histogram& picture);
std::string drawn(const doc::curves& picture);

extern const char* const style_sheet;

}  // namespace kerntime::html
