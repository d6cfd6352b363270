#include "cuda/cuda_errors.hpp"

#include <map>

#include "base/format.hpp"

namespace kerntime {

std::string cuda_error_text(u32 status) {
  static const std::map<u32, const char*> meanings{
      {1, "invalid value"},
      {2, "out of memory"},
      {9, "invalid grid or block size"},
      {98, "invalid kernel"},
      {209, "no code for this GPU"},
      {222, "PTX too new for this driver"},
      {226, "invalid access to a peer's memory, or a hardware error"},
      {400, "invalid handle"},
      {600, "not ready"},
      {700, "illegal address"},
      {701, "too many resources requested"},
      {702, "kernel timed out"},
      {710, "device-side assert"},
      {714, "stack error"},
      {715, "illegal instruction"},
      {716, "misaligned address"},
      {717, "invalid address space"},
      {718, "invalid program counter"},
      {719, "launch failure"},
      {720, "cooperative launch too large"},
      {721, "tensor memory was not freed"},
      {810, "ended by the MPS server"},
      {911, "error in an external device"},
  };
  const auto known = meanings.find(status);
  return known == meanings.end() ? text("error {}", status)
                                 : text("error {}, {}", status, known->second);
}

}  // namespace kerntime
