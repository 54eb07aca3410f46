#!/usr/bin/env bats
# Every kind of fault at every step. tests/lib/faults.bash has the scenarios.

load ../lib/helpers
load ../lib/faults
load ../lib/machines

setup() { TEST_TIME_LIMIT=1800 begin_fault_test; }

@test "submit" { sweep submit "${EVERY_FAULT[@]}"; }
@test "a retry with a key" { sweep retry "${EVERY_FAULT[@]}"; }
@test "a control" { sweep control "${EVERY_FAULT[@]}"; }
@test "the pass" { sweep pass "${EVERY_FAULT[@]}"; }
@test "a pass that takes an unsynced request" { sweep unsynced kill:all; }
@test "a pass that changes a command" { sweep revision kill:all kill:data EIO:none; }
@test "rotation" { sweep rotation "${EVERY_FAULT[@]}"; }

@test "a submit stalls while others submit" { sweep_stalls others_submit; }
@test "a submit stalls while a pass runs between others" { sweep_stalls a_pass_runs_between_others; }

@test "a pass freezes, and another takes over" {
    need_machines
    sweep_freezes pass 1
}

@test "a rotation freezes, and another takes over" {
    need_machines
    sweep_freezes rotation 1
}

@test "admin takeover" {
    need_machines
    sweep takeover kill:all kill:data EIO:none ENOSPC:none
}

@test "the journal is cut at every byte of its tail" { sweep_cuts 1; }
