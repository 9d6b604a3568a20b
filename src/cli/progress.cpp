#include "cli/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "nlpinn/cli/report.hpp"
#include "nlpinn/cli/text.hpp"
#include "nlpinn/parallel/machine.hpp"
#include "nlpinn/printable.hpp"

namespace nlpinn::cli {
namespace {

constexpr std::string_view kWipeLine = "\r\033[K";
constexpr std::string_view kRowFormat = "{:>4} {:>10} {:>9} {:>10} {:>10} {:>10} {:>9} {:>9}  {}\n";
constexpr int kBarWidth = 16;

// In one piece, so that the lines of different ranks do not mix. A log that cannot be written stops no run.
void say(std::string_view text, std::FILE* stream = stdout) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

int terminal_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string time_left(const study::RunProgress& progress) {
  const double share = progress.share_done.value_or(0);
  return share > 1e-6 ? format_duration(progress.seconds * (1 - share) / share) : "?";
}

}  // namespace

bool prints_to_terminal() {
  if (isatty(STDOUT_FILENO) == 0 || parallel::environment("TERM") == "dumb") return false;
  if (parallel::environment("OMPI_COMM_WORLD_SIZE").empty()) return true;
  // mpirun gives its ranks a pseudo-terminal even when its own output goes to a file.
  std::error_code unreadable;
  const std::string relay =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/1", getppid()), unreadable);
  return relay.starts_with("/dev/pts/") || relay.starts_with("/dev/tty");
}

void Progress::note(const std::string& text) { say(fmt::format("note: {}\n", text)); }

void Progress::warn(const std::string& text) { say(fmt::format("warning: {}\n", text), stderr); }

void Progress::failed(const std::string& message) {
  wipe_bar();
  say(fmt::format("error: {}\n", message), stderr);
}

void Progress::launched(const study::Launch& launch) {
  launch_ = launch;
  if (!first_rank_) return;
  std::string line = launch.title.empty() ? "" : printable(launch.title) + ": ";
  line += count_of(launch.runs, "run");
  if (launch.finished_runs > 0) line += fmt::format(" ({} already finished)", launch.finished_runs);
  line += launch.layout.groups > 1 ? fmt::format(" on {} groups of ", launch.layout.groups) : " on ";
  say(fmt::format("{}{}, {} a rank\n", line, count_of(launch.layout.ranks_per_run, "rank"),
                  count_of(launch.threads, "thread")));
  if (terminal_) return;
  say(fmt::format(kRowFormat, "run", "iteration", "time", "loss", "residual", "parameters", "points", "left",
                  "phase"));
}

void Progress::advanced(const study::RunProgress& progress) {
  if (!terminal_) {
    print_row(progress);
  } else if (first_rank_) {
    print_bar(progress);
  }
}

void Progress::ended(const store::Record& record) {
  next_row_ = 0;
  wipe_bar();
  if (launch_.runs == 1) return;
  const std::string settings = printable(describe_settings(record.settings));
  say(fmt::format("run {} {} after {} in {}, residual {:.1e}{}{}\n", record.index, record.status,
                  count_of(record.iterations, "iteration"), format_duration(record.seconds), record.residual,
                  settings.empty() ? "" : "; ", settings));
}

void Progress::wipe_bar() const {
  if (terminal_) say(kWipeLine);
}

void Progress::print_bar(const study::RunProgress& progress) const {
  std::string line = launch_.runs > 1 ? fmt::format("run {} of {} ", progress.run, launch_.runs) : "";
  if (progress.share_done) {
    const std::string filled(static_cast<std::size_t>(*progress.share_done * kBarWidth), '#');
    line += fmt::format("[{:.<{}}] {} left", filled, kBarWidth, time_left(progress));
  } else {
    line += format_duration(progress.seconds);
  }
  const training::Progress& now = progress.training;
  line += fmt::format("  residual {:.1e}  iteration {}  {}", now.residual, now.iteration, now.phase);
  say(fmt::format("{}{:.{}}", kWipeLine, line, terminal_width() - 1));
}

// Rows thin out as a run goes on, so that a log of days stays readable.
void Progress::print_row(const study::RunProgress& progress) {
  if (progress.seconds < next_row_) return;
  next_row_ = progress.seconds + std::clamp(progress.seconds / 5, 2.0, 300.0);
  const training::Progress& now = progress.training;
  say(fmt::format(kRowFormat, progress.run, now.iteration, format_duration(progress.seconds),
                  fmt::format("{:.3e}", now.loss), fmt::format("{:.3e}", now.residual), now.parameters,
                  now.points, time_left(progress), now.phase));
}

}  // namespace nlpinn::cli
