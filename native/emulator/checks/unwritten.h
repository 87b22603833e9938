// Reads of bytes that nothing wrote.
#pragma once

#include "emulator/checks/findings.h"

namespace warpkit::emulator::checks {

// Reports the lanes of the piece in hand that read bytes outside `written`.
void reportUnwritten(const Event& event, ByteMask written, FindingLog& log);

}  // namespace warpkit::emulator::checks
