#include <fmt/format.h>

#include <cstdio>
#include <iostream>
#include <system_error>

#include "nlpinn/cli/commands.hpp"
#include "nlpinn/input_error.hpp"
#include "nlpinn/parallel/machine.hpp"

namespace nlpinn::cli {
namespace {

using study::Outcome;

// Without the right --mpi, srun starts its tasks as so many programs of one rank each.
bool started_apart(const parallel::Communicator& ranks) {
  return ranks.size() == 1 && parallel::environment_number("SLURM_STEP_NUM_TASKS") > 1 &&
         parallel::environment("OMPI_COMM_WORLD_SIZE").empty();
}

Outcome execute(const Command& command) {
  if (const auto* print = std::get_if<Print>(&command)) fmt::print("{}", print->text);
  if (const auto* request = std::get_if<Check>(&command)) check(*request);
  if (const auto* request = std::get_if<Eval>(&command)) eval(*request);
  if (const auto* request = std::get_if<Summary>(&command)) summary(*request);
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  return Outcome::kFinished;
}

Outcome complain(const std::exception& error, bool aloud) {
  if (aloud) std::cerr << fmt::format("error: {}\n", error.what());
  return dynamic_cast<const InputError*>(&error) != nullptr ? Outcome::kBadInput : Outcome::kFailure;
}

Outcome main_with_mpi(const std::vector<std::string>& words) {
  catch_stop_signals();
  const parallel::Session mpi;
  const auto ranks = parallel::Communicator::world();
  const bool first = ranks.rank() == 0;
  if (started_apart(ranks)) {
    const InputError error(fmt::format(
        "srun started {} separate programs instead of one job, since MPI did not connect them.\nlikely fix: "
        "srun --mpi=pmix, or mpirun. If the tasks are meant to be independent, unset SLURM_STEP_NUM_TASKS.",
        parallel::environment("SLURM_STEP_NUM_TASKS")));
    return complain(error, parallel::environment_number("SLURM_PROCID").value_or(0) == 0);
  }
  try {
    const Command command = parse_arguments(words);
    if (const auto* request = std::get_if<Run>(&command)) return run(*request, ranks);
    return first ? execute(command) : Outcome::kFinished;
  } catch (const InputError& error) {
    return complain(error, first);
  } catch (const parallel::SharedError& error) {
    return complain(error, first);
  } catch (const std::exception& error) {
    const Outcome outcome = complain(error, true);
    if (ranks.size() > 1) parallel::Session::abort(static_cast<int>(outcome));
    return outcome;
  }
}

Outcome main_alone(const std::vector<std::string>& words) {
  try {
    return execute(parse_arguments(words));
  } catch (const std::exception& error) {
    return complain(error, true);
  }
}

}  // namespace
}  // namespace nlpinn::cli

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool needs_mpi = !words.empty() && words.front() == "run";
  return static_cast<int>(needs_mpi ? nlpinn::cli::main_with_mpi(words) : nlpinn::cli::main_alone(words));
}
