// Which threads of a kernel with explicit groups agree on each value, in concrete kern or in the low-level form.
#pragma once

#include "kern/ABI/Target.h"

#include "mlir/IR/Operation.h"

namespace kern {

/// From the most threads to the fewest.
enum class Team : uint8_t { Group, Warp, Thread };

/// The largest team that a collective within `op`, or `op` itself, needs. Thread if there is none.
Team teamNeededBy(mlir::Operation *op);

/// It takes the kernel to be free of races, so that threads which load from one place get one value, unless they may
/// have taken turns by atomics since the group last met. It also takes the conditions around a collective to be the
/// same for its team, as --kern-insert-checks makes them.
class AgreementAnalysis {
public:
  AgreementAnalysis(mlir::Operation *kernel, GroupLayout layout);

  /// The largest team whose threads, of those that compute `value`, get the same.
  [[nodiscard]] Team of(mlir::Value value) const { return teams.lookup_or(value, Team::Group); }

private:
  /// Of an op with regions.
  struct Contents {
    Team need = Team::Thread;
    bool acquires = false;
  };

  void visit(mlir::Operation *op);
  Team ofResults(mlir::Operation *op);
  [[nodiscard]] Team ofAll(mlir::ValueRange values) const;
  void narrow(mlir::Value value, Team team);

  GroupLayout layout;
  llvm::DenseMap<mlir::Value, Team> teams;
  llvm::DenseMap<mlir::Operation *, Contents> contents;
  /// Whether a thread at the op being visited may have acquired since the group's last collective.
  bool hasAcquired = false;
  bool changed = false;
};

} // namespace kern
