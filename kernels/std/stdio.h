// NVRTC has printf built in. Nothing else of <stdio.h> runs on a device.
#pragma once
