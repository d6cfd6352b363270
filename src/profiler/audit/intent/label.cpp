#include "audit/intent/label.hpp"

#include <bitset>

#include "base/strings.hpp"

namespace kerntime {
namespace {

// Lower-case words, each between spaces, split at punctuation and in camelCase. A slash is "per".
std::string spaced_words(std::string_view original) {
  std::string words = " ";
  char previous = ' ';
  for (const char c : original) {
    const bool in_word = is_letter(c) || (c == '2' && is_letter(previous));  // as in h2d
    const bool new_hump = c >= 'A' && c <= 'Z' && previous >= 'a' && previous <= 'z';
    if ((!in_word || new_hump) && words.back() != ' ') words += ' ';
    if (in_word) words += c;
    if (c == '/') words += "per ";
    previous = c;
  }
  return lower_case(words) + ' ';
}

void erase_all(std::string& words, names phrases) {
  for (const std::string_view phrase : phrases) {
    for (std::size_t at = 0; (at = words.find(phrase, at)) != std::string::npos;)
      words.replace(at, phrase.size(), " ");
  }
}

}  // namespace

label read_label(std::string_view original) {
  std::string words = spaced_words(original);
  // Every phrase starts with a space and a letter, and most can be ruled out by that letter.
  std::bitset<256> initials;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == ' ') initials.set(static_cast<unsigned char>(words[i]));
  }
  const auto has = [&](names starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) {
      return initials[static_cast<unsigned char>(start[1])] && contains(words, start);
    });
  };
  label said;
  said.averaged = has({" mean ", " avg", " averag", " per ", " each ", " amorti"});
  said.copy = has({" copy", " copie", " memcpy", " transfer", " upload", " download", " readback",
                   " read back", " h2d", " d2h", " d2d", " htod", " dtoh", " hto d", " dto h",
                   " host to dev", " device to host", " host device ", " device host "});
  said.launch = has({" no sync", " without sync", " unsync", " before sync"});
  // A launch that is counted is not a launch that is timed.
  erase_all(words, {" per launch ", " each launch ", " per kernel launch ", " launches ",
                    " host to device ", " device to host ", " no sync", " without sync"});
  if (contains(original, "...")) erase_all(words, {" launching "});  // a progress message
  said.launch |= has({" launch", " submit", " submiss", " enqueu", " queued", " queuing",
                      " queueing", " dispatch", " issue", " overhead", " call return"});
  said.launch &= !has({" and sync", " and wait", " launch sync", " launch wait", " launch and ",
                       " launch to ", " launch exec", " launch run"});
  said.latency = has({" latenc", " round trip", " roundtrip", " overhead", " launch", " sync"});
  said.time = has({" time", " timing", " elapsed", " took ", " duration", " latenc", " runtime",
                   " spent", " cost", " ticks", " clocks"});
  said.kernel = has({" kernel", " comput", " exec"});
  said.gpu = said.kernel || has({" gpu", " device", " cuda "});
  said.host = has({" cpu", " host", " serial", " sequential"});
  said.waiting =
      has({" wait", " sync", " drain", " stall", " blocked", " remain", " idle", " tail "});
  said.total =
      has({" total", " overall", " wall", " all ", " everything", " incl", " pipeline", " frame"});
  said.whole_program = has({" program", " application", " app ", " process ", " end to end", " e2e",
                            " whole", " entire", " main "});
  said.setup = has({" setup", " set up", " init", " warmup", " warm up", " warming", " startup",
                    " start up", " context", " first", " cold", " jit", " prepar", " load",
                    " compil", " one time", " teardown", " cleanup"});
  said.setup |=
      has({" inici", " aufw"}) ||
      contains_any(original, {"初始化", "预热", "初期化", "초기화", "нициализ", "рогрев"});
  said.allocation = has({" alloc", " malloc"});
  said.elapsed = has({" elapsed", " wall", " took "});
  said.migration = has({" migrat", " fault", " touch", " prefetch", " paging"});
  said.cpu_usage = has({" used", " usage", " consum", " user ", " utili", " burn", " busy",
                        " process cpu", " cpu sec"});
  said.least = has({" min ", " minimum", " best", " fastest"});
  said.most = has({" max ", " maximum", " worst", " slowest"});
  said.median = has({" median", " med "});
  return said;
}

}  // namespace kerntime
