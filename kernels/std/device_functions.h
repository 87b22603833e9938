// NVRTC has the device's part of this header built in.
#pragma once
