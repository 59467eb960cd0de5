// Durations and clocks. All of <chrono> brings calendars and formatting too, which triples a file's compile time.
#pragma once

#if __has_include(<bits/chrono.h>)
#include <bits/chrono.h>
#else
#include <chrono>
#endif
