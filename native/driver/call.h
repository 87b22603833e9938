// Calls through the driver table that throw when they fail.
#pragma once

#include <stdexcept>
#include <string>

#include "driver/entries.h"

namespace warpkit {

class DriverError : public std::runtime_error {
 public:
  DriverError(const DriverTable& table, CUresult result, const char* function)
      : std::runtime_error(describe(table, result, function)), result_(result) {}

  CUresult result() const { return result_; }

  DriverError withLog(const std::string& log) const {
    return log.empty() ? *this : DriverError(result_, std::string(what()) + "\n" + log);
  }

 private:
  DriverError(CUresult result, const std::string& message)
      : std::runtime_error(message), result_(result) {}

  static std::string describe(const DriverTable& table, CUresult result, const char* function) {
    const char* name = nullptr;
    const char* text = nullptr;
    table.cuGetErrorName(result, &name);
    table.cuGetErrorString(result, &text);
    return std::string(function) + ": " + (text ? text : "failed") + " (" +
           (name ? name : "error " + std::to_string(result)) + ")";
  }

  CUresult result_;
};

template <auto Entry>
void check(const DriverTable& table, CUresult result) {
  if (result != CUDA_SUCCESS) throw DriverError(table, result, kEntryNames[entryIndex<Entry>()]);
}

template <auto Entry, class... Arguments>
void call(const DriverTable& table, Arguments... arguments) {
  check<Entry>(table, (table.*Entry)(arguments...));
}

}  // namespace warpkit
