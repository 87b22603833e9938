// Launches kernels of test/checks/traffic/probes.cu, for record-traffic.mjs to profile. Each line
// of the file that it is given has a kernel's name and 32 items.
#include <fstream>
#include <iostream>
#include <map>
#include <string>

#include "../test/checks/traffic/probes.cu"

#define NAMED(kernel) \
  { #kernel, kernel }

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ifstream input(argv[1]);
  const std::map<std::string, void (*)(const int*, unsigned*)> kernels{NAMED(load4),
                                                                       NAMED(load8),
                                                                       NAMED(load16),
                                                                       NAMED(store4),
                                                                       NAMED(store8),
                                                                       NAMED(store16),
                                                                       NAMED(transpose_square),
                                                                       NAMED(transpose_padded),
                                                                       NAMED(transpose_doubles),
                                                                       NAMED(interleaved_sum)};
  constexpr size_t kDataBytes = 16384;
  int items[32];
  int* deviceItems;
  unsigned* data;
  cudaMalloc(&deviceItems, sizeof items);
  cudaMalloc(&data, kDataBytes);
  cudaMemset(data, 0, kDataBytes);
  for (std::string name; input >> name;) {
    for (int& item : items) input >> item;
    cudaMemcpy(deviceItems, items, sizeof items, cudaMemcpyHostToDevice);
    kernels.at(name)<<<1, 32>>>(deviceItems, data);
  }
  cudaDeviceSynchronize();
  const cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) std::cerr << cudaGetErrorString(error) << '\n';
  return error != cudaSuccess;
}
