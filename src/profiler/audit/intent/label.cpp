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

enum class subject_word { none, work, launch, waiting, setup, whole_program };

subject_word kind_of_word(std::string_view from_here) {
  using enum subject_word;
  const auto is = [&](names starts) { return starts_with_any(from_here, starts); };
  if (is({" kernel", " comput", " calcul", " exec", " copy", " copie", " memcpy", " transfer",
          " upload", " download"}))
    return work;
  if (is({" launch", " submit", " submiss", " enqueu", " queued", " queuing", " queueing",
          " dispatch", " issue", " overhead", " call return", " api "}))
    return launch;
  if (is({" wait", " sync", " drain", " stall", " blocked", " remain", " idle", " tail "}))
    return waiting;
  if (is({" setup", " set up", " init", " warmup", " warm up", " warming", " startup", " start up",
          " context", " prepar", " load", " compil", " one time", " teardown", " cleanup", " inici",
          " aufw"}))
    return setup;
  return is({" program", " application", " app ", " process ", " end to end", " e2e", " whole",
             " entire", " main "})
             ? whole_program
             : none;
}

// What a label says was timed. In "init kernel time" the last such word is the subject, and "init"
// only the kernel's name. In "wait for kernel" and "loading the kernel", the subject comes first.
subject_word subject_of(std::string_view words) {
  subject_word subject = subject_word::none;
  for (std::size_t at = 0; at + 1 < words.size(); at = words.find(' ', at + 1)) {
    const std::string_view rest = words.substr(at);
    if (subject != subject_word::none &&
        starts_with_any(
            rest, {" for ", " of ", " on ", " the ", " a ", " per ", " and ", " with ", " incl"}))
      break;
    const subject_word kind = kind_of_word(rest);
    if (kind == subject_word::none) continue;
    subject = kind;
    const bool is_verb =
        (rest.substr(0, rest.find(' ', 1)).ends_with("ing") && !rest.starts_with(" remaining")) ||
        words.substr(0, at).ends_with(" to");
    if (is_verb && kind != subject_word::work) break;
  }
  return subject;
}

// Brief words, which may be units or such as "in", count only if they are asked for.
bool names_something(std::string_view words, bool briefly = false) {
  for (std::size_t at = 0; at + 1 < words.size(); at = words.find(' ', at + 1)) {
    const std::string_view rest = words.substr(at);
    const bool is_filler = briefly ? starts_with_any(rest, {" gpu ", " on ", " in ", " the ",
                                                            " is ", " s ", " ms ", " us "})
                                   : rest.find(' ', 1) <= 4;
    if (!is_filler && rest != "  " &&
        !starts_with_any(rest, {" time", " timing", " elapsed", " took", " take", " duration",
                                " runtime", " running", " spent", " done", " finish", " complet",
                                " sec", " milli", " micro", " msec", " real", " clock", " used"}))
      return true;
  }
  return false;
}

// "After warm-up" and "excluding set-up" say that a cost is absent, so what follows claims nothing.
void erase_denials(std::string& words) {
  for (const std::string_view denial : {" after ", " excl", " without ", " except ", " not incl"}) {
    const std::size_t at = words.find(denial);
    if (at != std::string::npos &&
        kind_of_word(words.substr(words.find(' ', at + denial.size() - 1))) == subject_word::setup)
      words.resize(at + 1);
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
  said.names_something = names_something(words);
  said.is_bare = !said.names_something && !names_something(words, true);
  erase_denials(words);
  erase_all(words, {" to process "});  // a verb, and not the program
  const subject_word subject = subject_of(words);
  said.launch |= subject == subject_word::launch;
  said.launch &= !has({" and sync", " and wait", " launch sync", " launch wait", " launch and ",
                       " launch to ", " launch exec", " launch run"});
  said.overhead = has({" round trip", " roundtrip", " overhead", " launch", " sync"});
  said.latency = said.overhead || has({" latenc"});
  said.time = has({" time", " timing", " elapsed", " took ", " duration", " latenc", " runtime",
                   " spent", " cost", " ticks", " clocks"});
  said.very_kernel = has({" kernel"});
  said.computing = has({" comput", " calcul"});
  said.kernel = said.very_kernel || said.computing || has({" exec"});

  said.host = has({" cpu", " host", " serial", " sequential"});
  said.very_gpu = said.very_kernel || has({" gpu", " device", " cuda "});
  said.gpu = said.very_gpu || (said.kernel && !said.host);
  said.waiting = subject == subject_word::waiting;
  said.total = has({" total", " overall", " wall", " all ", " everything", " full time",
                    " full run", " incl", " pipeline"}) ||
               trimmed(words) == "full" || (has({" frame"}) && !has({" per frame"}));
  said.whole_program = subject == subject_word::whole_program && !said.averaged;
  said.setup = subject == subject_word::setup ||
               contains_any(original, {"初始化", "预热", "初期化", "초기화", "нициализ", "рогрев"});
  said.first_run = has({" first", " cold", " warmup", " warm up"});
  for (const std::string_view including : {" incl", " with "}) {
    for (std::size_t at = words.find(including); at < words.size(); at = words.find(' ', at + 1))
      said.first_run |= kind_of_word(std::string_view(words).substr(at)) == subject_word::setup;
  }
  // Alone, that word names the compiled variant.
  said.first_run |= has(
      {" incl jit", " including jit", " includes jit", " jit overhead", " jit time", " jit cost"});
  said.allocation = has({" alloc", " malloc", " to pin ", " pinning"});
  said.elapsed = has({" elapsed", " wall", " took "});
  said.migration = has({" migrat", " fault", " touch", " prefetch", " paging"}) ||
                   (has({" uvm", " unified", " managed"}) && !said.very_kernel);
  said.cpu_usage = has({" used", " usage", " consum", " user ", " utili", " burn", " busy",
                        " process cpu", " cpu sec"});
  said.least = has({" min ", " minimum", " best", " fastest"});
  said.most = has({" max ", " maximum", " worst", " slowest"});
  said.median = has({" median", " med "});
  return said;
}

std::string_view without_comment(std::string_view code) {
  return code.substr(0, std::min(code.find('#'), code.find("//")));
}

bool are_named_start_and_stop(std::string_view first, std::string_view second) {
  const auto says = [](std::string_view code, names choices) {
    return contains_any(spaced_words(without_comment(code)), choices);
  };
  const names stops{" end ", " stop ", " toc ", " finish"};
  return says(first, {" start", " begin", " tic "}) && !says(first, stops) && says(second, stops);
}

}  // namespace kerntime
