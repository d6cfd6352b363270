#include "model/user_lines.hpp"

#include "base/format.hpp"
#include "cuda/kernel_names.hpp"
#include "recording/modules.hpp"

namespace kerntime {
namespace {

bool is_launch_stub(std::string_view function) { return contains(function, "__device_stub_"); }

std::string without_arguments(const std::string& function) {
  const std::string name = without_signature(function);
  return name.substr(0, name.find('<'));
}

// "thrust::THRUST_300001_SM_900_NS::sort<…>" gives "thrust::sort".
std::string without_version(const std::string& function) {
  std::string name = without_arguments(function);
  name.erase(0, name.rfind(' ') + 1);
  for (const char* version : {"::THRUST_", "::CUB_", "::_V_"}) {
    if (const std::size_t at = name.find(version); at != std::string::npos)
      name.erase(at, name.find("::", at + 2) - at);
  }
  return name;
}

}  // namespace

user_lines::user_lines(const recording& recorded) : sites(recorded), recorded_(recorded) {
  std::map<std::tuple<string_id, u32, string_id>, line_id> known_lines;
  std::map<std::pair<path_id, line_id>, path_id> known_paths;
  for (stack_id id = 1; id < recorded.frames.size(); ++id) {
    const frame_row& frame = recorded.frames[id];
    const frame_row& outer = recorded.frames[frame.caller];
    path_id path = path_of(frame.caller);
    if (path != path_of(outer.caller) && wraps_stub(outer, frame)) {
      path = caller(path);
    } else if (is_own(frame, id) && (frame.line != 0 || at(path).where.line == 0)) {
      const auto [own, is_new_line] = known_lines.try_emplace(
          {frame.file, frame.line, frame.line != 0 ? 0 : frame.function}, lines_.size());
      if (is_new_line)
        lines_.push_back({sites.location(sites.site_of(id)), sites.code(sites.site_of(id))});
      const auto [whole, is_new] = known_paths.try_emplace({path, own->second}, paths_.size());
      if (is_new) paths_.push_back({path, own->second, paths_[path].depth + 1});
      path = whole->second;
    }
    path_of_stack_.push_back(path);
  }
}

bool user_lines::is_own(const frame_row& frame, stack_id id) const {
  const site_id site = sites.site_of(id);
  if (sites.is_in_script(site)) return frame.written_in == language::python && sites.is_users(site);
  const std::string& function = recorded_.strings[frame.function];
  const std::string name = without_signature(function);
  return !function.empty() && !is_launch_stub(function) && sites.is_users(site) &&
         !starts_with_any(name, {"thrust::", "cub::", "cuda::", "kerntime::", "__cuda"}) &&
         (frame.line != 0 || !starts_with_any(name, {"cuda", "cublas", "cufft", "curand"}));
}

// nvcc gives each kernel a host function of the same name and line, which calls its stub.
bool user_lines::wraps_stub(const frame_row& caller, const frame_row& frame) const {
  const std::string& stub = recorded_.strings[frame.function];
  if (!is_launch_stub(stub)) return false;
  std::string name = without_arguments(recorded_.strings[caller.function]);
  name.erase(0, name.rfind(':') + 1);
  return contains(stub, text("{}{}", name.size(), name)) ||
         without_arguments(stub).ends_with("__wrapper__device_stub_" + name);
}

path_id user_lines::common(path_id first, path_id second) const {
  while (first != second) {
    path_id& deeper = paths_[first].depth >= paths_[second].depth ? first : second;
    deeper = caller(deeper);
  }
  return first;
}

path_id user_lines::below(path_id outer, path_id path) const {
  while (paths_[path].depth > paths_[outer].depth + 1) path = caller(path);
  return path;
}

std::string user_lines::library_call(stack_id stack) const {
  const path_id path = path_of(stack);
  std::string found;
  // From the innermost frame outwards. A layer's forward says more than the calls around it.
  for (; path != 0 && path_of(recorded_.frames[stack].caller) == path;
       stack = recorded_.frames[stack].caller) {
    const frame_row& frame = recorded_.frames[stack];
    const std::string& function = recorded_.strings[frame.function];
    const std::string& module = recorded_.strings[frame.module];
    if (frame.written_in == language::python) {
      const std::string_view method = std::string_view(function).substr(function.rfind('.') + 1);
      if (method == "forward") return function;
      if (!method.starts_with('_') && !contains(function, "<")) found = function;
    } else if (keeps_own_time(module) && !is_cuda_core(module)) {
      found = file_name(module).substr(0, file_name(module).find('.'));
    } else if (const std::string name = without_version(function);
               starts_with_any(name, {"thrust::", "cub::"})) {
      found = name;
    } else if (!name.empty()) {  // an inlined one may be named without its scope
      for (const char* library : {"cub", "thrust"}) {
        if (contains(recorded_.strings[frame.file], text("/{}/", library)))
          found = text("{}::{}", library, name);
      }
    }
  }
  return found;
}

}  // namespace kerntime
