// The user's C++ expression, as a function. Its text is the header "warpkit-expression". wk_Values
// is a generated struct that holds the `args`, and WK_ARGS gives each of them its name.
//
// The function is global and its names are prefixed, so the expression sees the user's types and
// nothing of the algorithms.
#pragma once

#include <algorithms/common.cuh>
#include <warpkit/vector.cuh>

#ifdef WK_COMBINES

// A parameter takes a braced list as well as an expression.
WK_DEVICE wk_Item wk_item(const wk_Item& item) { return item; }

WK_DEVICE wk_Item wk_evaluate(const wk_Item& a, const wk_Item& b, const wk_Values& wk_values) {
  WK_ARGS
  return wk_item(
#include "warpkit-expression"
  );
}

#else

WK_DEVICE auto wk_evaluate(const wk_Item& x, const wk_Values& wk_values) {
  WK_ARGS
  return (
#include "warpkit-expression"
  );
}

#endif

namespace wk::algorithms {
using Values = ::wk_Values;
}
