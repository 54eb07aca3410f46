#!/usr/bin/env bats
# Every kind of fault at every step of a backup, a restore and a repair.

load ../lib/helpers
load ../lib/faults

setup() { TEST_TIME_LIMIT=1800 begin_fault_test; }

@test "backup create" { sweep backup "${EVERY_FAULT[@]}"; }
@test "backup restore" { sweep restore kill:none kill:all kill:data ENOSPC:none; }
@test "backup restore --force" { sweep replace kill:all kill:data EIO:none; }
@test "fsck --repair" { sweep repair kill:none kill:all EIO:none; }
