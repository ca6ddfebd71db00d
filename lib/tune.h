#pragma once
#include <cstdlib>
inline float tune(const char* name, float value) {
  const char* text = std::getenv(name);
  return text ? std::atof(text) : value;
}
inline double counters[8];
