#!/usr/bin/env bats
# While passes make no progress, commands say why; and work goes on by itself afterwards.
# shellcheck disable=SC2030,SC2031 # a test may move its own spool

load ../../lib/helpers

teardown() {
    end_test
    ! mountpoint -q "$TEST_DIR/disk" || umount "$TEST_DIR/disk"
}

heartbeat() { head -n 1 "$WEIR_SPOOL/heartbeat"; }
dispatcher() { heartbeat | grep -oP ' pid=\K\d+'; }
has_other_dispatcher() { [[ $(dispatcher) && $(dispatcher) != "$1" ]]; }

# Job 1 runs until the file `go` exists, and job 2, which makes the file `second`, waits for it.
fill_the_slot() {
    weir admin init --slots 1 >/dev/null
    weir submit sh -c 'until [ -e go ]; do sleep 0.1; done'
    weir submit touch second
    await_state 1 RUN
}

# tells TEXT CMD...
tells() { output=$("${@:2}" 2>&1) says "$1"; }

# tells_while_waiting TEXT CMD...
tells_while_waiting() {
    rm -f told
    "${@:2}" &>told 3>&- 4>&- &
    await 30 grep -qF "$1" told
    kill $!
}

# This fails if the dispatcher makes the file again in between.
replace_with_folder() { rm "$1" && mkdir "$1"; }

all_say() {
    tells "$1" weir jobs
    [[ $(weir why 2 2>/dev/null) == *"No start can be expected for now: "*"$1"* ]]
    tells "$1" bjobs
    tells_while_waiting "$1" weir wait
    tells_while_waiting "$1" bwait -w 'done(2)'
    run -1 weir admin doctor
    [[ $output == *"$1"* ]]
}

# No command may be run before the job has, since it would start a dispatcher.
goes_on_unaided() {
    await 30 test -e second
    await_state 2 DONE
    run --separate-stderr weir jobs
    [[ ${stderr:-} != *warning* ]]
}

@test "a full disk is named, and work goes on once there is room" {
    mkdir "$TEST_DIR/disk"
    mount -t tmpfs -o size=1m tmpfs "$TEST_DIR/disk" || skip "needs to mount a file system"
    export WEIR_SPOOL=$TEST_DIR/disk/spool
    fill_the_slot
    run ! dd if=/dev/zero of="$TEST_DIR/disk/fill" bs=4k
    await 30 tells "No%20space" heartbeat
    touch go
    all_say "the disk of the spool $WEIR_SPOOL is full"

    rm "$TEST_DIR/disk/fill"
    goes_on_unaided
}

@test "any other error that stops passes is named, and work goes on once it is mended" {
    fill_the_slot
    await 30 replace_with_folder "$WEIR_SPOOL/lock.fcntl"
    touch go
    await 30 tells failure= heartbeat
    all_say "the last pass failed (cannot lock $WEIR_SPOOL/lock: Is a directory)"

    rmdir "$WEIR_SPOOL/lock.fcntl"
    goes_on_unaided
}

@test "a dispatcher that has been stopped is named, also to those who submit and wait" {
    fill_the_slot
    local pid
    pid=$(dispatcher)
    kill -STOP "$pid"
    touch go
    await 30 tells "kill -CONT $pid" weir jobs
    all_say "has been stopped by a signal"
    tells_while_waiting "has been stopped by a signal" weir submit -K true
    tells_while_waiting "has been stopped by a signal" bsub -K true

    kill -CONT "$pid"
    goes_on_unaided
}

@test "a job that only waits for a pass has the cause as its reason" {
    weir admin init --slots 2 >/dev/null
    weir submit sleep 100
    await_state 1 RUN
    kill -STOP "$(dispatcher)"
    weir submit true
    await 30 tells "it waits for the next pass, but the dispatcher" job_field 2 reason
    kill -CONT "$(dispatcher)"
}

@test "a dispatcher that hangs is named" {
    fill_the_slot
    exec {lock}<"$WEIR_SPOOL/lock"
    flock "$lock"
    touch go
    await 40 tells "has not finished a pass for" weir jobs

    flock -u "$lock"
    goes_on_unaided
}

@test "a dispatcher that is killed is replaced, with no timer and no command" {
    fill_the_slot
    local pid
    pid=$(dispatcher)
    kill -KILL "$pid"
    await 30 has_other_dispatcher "$pid"
    kill -KILL "$(dispatcher)"
    touch go
    goes_on_unaided
}

@test "a dispatcher that is told to end is not replaced" {
    weir submit -b +1h true
    await 30 dispatcher
    await 30 test ! -e "$WEIR_SPOOL/inbox/1"
    kill -TERM "$(dispatcher)"
    await 30 no_weir_left
    tells " pid=" heartbeat
}

@test "dispatchers that die before they get anything done are counted" {
    fill_the_slot
    exec {lock}<"$WEIR_SPOOL/lock"
    flock "$lock"
    local pid
    for _ in 1 2; do
        pid=$(dispatcher)
        kill -KILL "$pid"
        await 30 has_other_dispatcher "$pid"
    done
    tells "the dispatcher has died 2 times in a row" weir jobs

    flock -u "$lock"
    touch go
    goes_on_unaided
}

@test "where commands start no dispatcher, the death of the last one is told" {
    configure <<<$'[cluster]\nkick = no'
    weir submit -b +1h true
    weir dispatch --follow 3>&- 4>&- &
    await 30 dispatcher
    kill -KILL $!
    await 30 tells "(process $! on $HOSTNAME) died" weir jobs
}
