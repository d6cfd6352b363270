#include "recording/recording.hpp"

namespace kerntime {

void index_ops(thread_record& thread) {
  u32 op = 0;
  for (u32 call = 0; call < thread.calls.size(); ++call) {
    thread.calls[call].first_op = op;
    while (op < thread.ops.size() && thread.ops[op].call == call) ++op;
  }
  thread.info.call_count = thread.calls.size();
  thread.info.op_count = thread.ops.size();
}

}  // namespace kerntime
