#!/usr/bin/env bats
# A host's directory that is full, read-only, wiped or noexec costs no job anything.
# shellcheck disable=SC2016 # the jobs expand these

load ../../lib/local

setup() {
    begin_test "$BATS_TEST_TMPDIR"
    mkdir "$WEIR_HOST_DIR"
}

teardown() {
    end_test
    [[ ! ${MOUNTS_HOLDER:-} ]] || await 30 are_gone "$TEST_DIR/mounts.pid"
}

# The mounts are in a namespace of the test's own, in which weir then runs.
mount_host_dir() {
    unshare --mount true 2>/dev/null || skip "needs a mount namespace"
    unshare --mount sh -c 'echo $$ >"$0" && exec sleep 600' "$TEST_DIR/mounts.pid" 3>&- &
    MOUNTS_HOLDER=$!
    disown
    await 30 test -s "$TEST_DIR/mounts.pid"
    inside mount -t tmpfs -o "mode=1777,$1" tmpfs "$WEIR_HOST_DIR"

    mkdir "$TEST_DIR/bin"
    printf '#!/bin/sh\nexec nsenter -m -t %s env -C "$PWD" %s "$@"\n' "$MOUNTS_HOLDER" \
        "$BUILD/bin/weir" >"$TEST_DIR/bin/weir"
    chmod +x "$TEST_DIR/bin/weir"
    PATH=$TEST_DIR/bin:$PATH
}

inside() { nsenter -m -t "$MOUNTS_HOLDER" env -C "$PWD" "$@"; }

fill_blocks() { inside sh -c 'cat /dev/zero >>"$0/fill"' "$WEIR_HOST_DIR" 2>/dev/null || :; }
fill_inodes() { inside sh -c 'i=0; while touch "$0/fill.$i"; do i=$((i + 1)); done' "$WEIR_HOST_DIR" 2>/dev/null; }
make_room() { inside sh -c 'rm "$0"/fill*' "$WEIR_HOST_DIR"; }

# As after a disk error, but for the files that are open already.
turn_read_only() {
    inside mount --bind "$WEIR_HOST_DIR" "$WEIR_HOST_DIR"
    inside mount -o remount,bind,ro "$WEIR_HOST_DIR"
}
turn_writable() { inside mount -o remount,bind,rw "$WEIR_HOST_DIR"; }

# Leaves no room in the last block of any claim.
pad_claims() { inside sh -c 'for f in "$0"/*/*/live/*; do yes "" >>"$f"; done' "$WEIR_HOST_DIR" 2>/dev/null || :; }

host_says() { matches "$1" eval "weir hosts --json | jq -r '.[0] | \"\(.state): \(.reason)\"'"; }

ran_once() {
    has_lines "$2.runs" 1
    is "$(job_field "$1" attempts)" 1
}

unstaged() { printf '%s\n' '[hosts local]' 'shared_fs = no' >>"$WEIR_SPOOL/conf/weir.conf"; }

@test "a directory with no blocks, no inodes or no writing holds jobs back, says why, and heals" {
    mount_host_dir size=1m,nr_inodes=60
    cluster 2 'host_timeout = 6'
    weir submit -K true
    weir submit -b +1h true

    local fault cure cause id
    while read -r fault cure cause; do
        "$fault"
        id=$(weir submit sh -c 'echo $$ >>"$0.runs"' "$fault")
        await 30 host_says "closed: *$WEIR_HOST_DIR*$cause*"
        await 30 matches '*host_dir*' weir why "$id"
        run -1 weir admin doctor
        [[ $output == *"$cause"* ]]
        has_state "$id" PEND

        "$cure"
        await_state "$id" DONE
        ran_once "$id" "$fault"
        host_says 'ok: *'
    done <<'END'
fill_blocks make_room No space left
fill_inodes make_room out of inodes
turn_read_only turn_writable Read-only
END
    run -1 grep -r failed_starts "$WEIR_SPOOL/journal"
}

@test "a directory that is full before any agent has been there says so, and heals" {
    mount_host_dir size=1m
    cluster 1
    fill_blocks
    weir submit sh -c 'echo $$ >>job.runs'
    await 30 host_says '*No space left*'
    make_room
    await_state 1 DONE
    ran_once 1 job
}

@test "orders reach a job, and its result the pass, while its record can take neither" {
    mount_host_dir size=1m
    cluster 2 'kick = no'
    weir submit sh -c "$GATED; exit 7" ends
    submit_gated cancelled
    dispatch_until test -e ends.runs -a -e cancelled.runs
    fill_blocks
    pad_claims

    touch ends
    weir cancel 2
    dispatch_until has_state 1 EXIT
    dispatch_until has_state 2 EXIT
    is "$(job_field 1 exit_code) $(job_field 2 cause)" '7 owner'
    are_gone cancelled.runs

    make_room
    await 30 no_weir_left
    is "$(inside sh -c 'grep -l " result " "$0"/*/*/past/* | wc -l' "$WEIR_HOST_DIR")" 2
}

@test "a new agent follows jobs in a read-only directory, and renews their leases" {
    mount_host_dir size=1m
    cluster 2 'kick = no' '[queue normal]' 'lease = 8'
    submit_gated gate -r
    dispatch_until test -e gate.runs
    turn_read_only
    weir dispatch --follow=100 3>&- &
    local lapsed=$((SECONDS + 10))
    await 30 host_says '*Read-only*'
    await 30 eval "((SECONDS > $lapsed))"

    touch gate
    await_state 1 DONE
    ran_once 1 gate
}

@test "inputs wait for room in the sandbox, unless they could never fit" {
    mount_host_dir size=2m
    cluster 1
    unstaged
    head -c 1M /dev/zero >fits
    head -c 3M /dev/zero >never
    inside sh -c 'head -c 1500K /dev/zero >"$0/fill"' "$WEIR_HOST_DIR"
    weir submit --stage 'fits >' wc -c fits
    weir submit --stage 'never >' true
    await_state 2 EXIT
    [[ $(job_field 2 reason) == *'No space left'* ]]
    await 30 matches '*No space left*' weir why 1

    make_room
    await_state 1 DONE
    is "$(job_field 1 attempts) $(weir logs 1)" '1 1048576 fits'
}

@test "a staged job waits while only root has room" {
    mount_host_dir size=1m
    truncate -s 4M disk
    mkfs.ext4 -q -m 40 disk && inside mount -o loop disk "$WEIR_HOST_DIR" || skip "needs a loop device"
    inside mount -t tmpfs tmpfs /opt
    inside cp "$BUILD/bin/weir" /opt
    inside mount --bind "$WEIR_HOST_DIR" /mnt
    inside chmod 1777 /mnt
    local as_nobody=(inside setpriv --reuid nobody --regid nogroup --clear-groups env -C /opt)
    run -1 "${as_nobody[@]}" sh -c 'cat /dev/zero >/mnt/fill'

    export WEIR_SPOOL=/opt/spool
    weir admin init --shared root
    inside tee -a /opt/spool/conf/weir.conf \
        <<<$'[cluster]\nsystem_users = nobody\n[hosts local]\nshared_fs = no\nhost_dir = /mnt'
    weir dispatch --follow=100 3>&- &
    "${as_nobody[@]}" ./weir submit echo said
    await 30 matches '*No space left*' weir why 1

    make_room
    await_state 1 DONE
    is "$(inside cat /opt/weir-1.out) $(job_field 1 attempts)" 'said 1'
}

# Each is a command for the spool's folder on the host.
WIPES=('rm -r ../../*' 'rm -r ../*' 'rm -r ./*' 'rm -r live' 'rm live/*' 'rm -r twins files' 'rm lock'
    'find . ! -type d -delete')
wipe() { (cd "$WEIR_HOST_DIR"/weir-*/*.*/ && eval "$1" 2>/dev/null) || :; }

@test "an idle host takes jobs after any wipe" {
    cluster 1
    weir submit -K true
    weir submit -b +1h true
    local how id
    for how in "${WIPES[@]}"; do
        wipe "$how"
        id=$(weir submit true)
        await_state "$id" DONE
        is "$(job_field "$id" attempts)" 1
    done
}

# With a script, and a second slot for the files of MPI.
submit_script() {
    write_script "$(gate "$1")" 'cat "$LSB_JOBFILENAME" "$LSB_DJOB_HOSTFILE" >/dev/null || exit' \
        'blaunch "${LSB_HOSTS%% *}" true && exit 5'
    weir submit -r -n 2 -f job.sh
}

@test "a running job outlives any wipe between two passes" {
    cluster 2 'kick = no'
    submit_script gate
    dispatch_until test -e gate.runs
    for how in "${WIPES[@]}"; do
        wipe "$how"
        weir dispatch
        has_state 1 RUN
    done

    await 30 eval 'ls "$WEIR_HOST_DIR"/*/*/{files/*.script,files/*.hosts,bin/blaunch}'
    touch gate
    dispatch_until has_state 1 EXIT
    is "$(job_field 1 exit_code)" 5
    ran_once 1 gate
}

@test "a job whose script is wiped before its shell has opened it starts again, and no other does" {
    printf '#!/bin/sh\nif mkdir wiped 2>/dev/null; then rm -r "$WEIR_HOST_DIR"/*; fi\nexec "$@"\n' >starter
    chmod +x starter
    cluster 1 '[queue normal]' "job_starter = $PWD/starter"
    write_script 'echo >>job.runs' 'rm "$0"' 'exit 4'
    weir submit -f job.sh
    await_state 1 EXIT
    is "$(job_field 1 exit_code)" 4
    ran_once 1 job
}

@test "a job that ends, or is cancelled, right after a wipe is heard" {
    cluster 2 'host_timeout = 6'
    submit_gated ends -r
    submit_gated cancelled
    await_runs ends
    await_runs cancelled
    wipe 'rm -r ../../*'
    touch ends
    weir cancel 2
    await_state 1 DONE
    await_state 2 EXIT
    is "$(job_field 2 cause)" owner
    are_gone cancelled.runs
    ran_once 1 ends
}

@test "a result outlives a second wipe that comes before its agent has looked" {
    cluster 1
    submit_gated gate
    await_runs gate
    local supervisor agent
    supervisor=$(ps -o ppid= -p "$(<gate.runs)" | xargs)
    agent=$(ps -o ppid= -p "$supervisor" | xargs)
    await 30 eval "ls -l /proc/$agent/fd | grep -q /live/"
    kill -STOP "$agent" "$supervisor"
    touch gate
    await 30 matches 'Z*' ps -o stat= -p "$(<gate.runs)"

    wipe 'rm -r ../../*'
    kill -CONT "$supervisor"
    await 30 matches 'Z*' ps -o stat= -p "$supervisor"
    wipe 'rm -r ../../*'
    kill -CONT "$agent"
    await_state 1 DONE
}

@test "so does one whose supervisor put its claim back while the job still ran" {
    cluster 1
    submit_gated gate
    await_runs gate
    local supervisor agent
    supervisor=$(ps -o ppid= -p "$(<gate.runs)" | xargs)
    agent=$(ps -o ppid= -p "$supervisor" | xargs)
    await 30 eval "ls -l /proc/$agent/fd | grep -q /live/"
    kill -STOP "$agent"

    wipe 'rm -r ../../*'
    await 30 eval "readlink /proc/$supervisor/fd/3 | grep -qv deleted"
    touch gate
    await 30 matches 'Z*' ps -o stat= -p "$supervisor"
    wipe 'rm -r ../../*'
    kill -CONT "$agent"
    await_state 1 DONE
}

@test "a job whose supervisor stands still through a wipe is found all the same" {
    cluster 1 'kick = no'
    submit_gated gate -r
    dispatch_until test -e gate.runs
    local supervisor
    supervisor=$(ps -o ppid= -p "$(<gate.runs)")
    kill -STOP "$supervisor"
    wipe 'rm -r ../../*'
    weir dispatch
    has_state 1 RUN

    touch gate
    kill -CONT "$supervisor"
    dispatch_until has_state 1 DONE
    ran_once 1 gate
}

@test "a result that no pass has fetched survives half a wipe, and is never made up by a second run" {
    cluster 1 'kick = no'
    local how id=0
    for how in 'rm -r live' 'rm live/* twins/*'; do
        submit_gated "gate$((++id))"
        dispatch_until test -e "gate$id.runs"
        touch "gate$id"
        await 30 no_weir_left
        wipe "$how"
        weir dispatch
        ran_once "$id" "gate$id"
    done
    has_state 1 DONE
    has_state 2 EXIT
    [[ $(job_field 2 reason) == *'directory was cleared'* ]]
}

@test "a parallel job gets its roster back after a wipe" {
    cluster 2
    weir submit -n 2 --task-per slot sh -c "$GATED"'; blaunch "${LSB_HOSTS%% *}" true' gate
    await_runs gate 2
    local how
    for how in 'rm ../sandboxes/*/discover_hosts.sh' 'rm -r ../../*'; do
        wipe "$how"
        await 30 eval 'ls "$WEIR_HOST_DIR"/*/sandboxes/*/discover_hosts.sh'
    done
    touch gate
    await_state 1 DONE
}

@test "a job whose sandbox is wiped is not called DONE" {
    cluster 2
    unstaged
    local how id=0
    for how in 'rm -r ../../*' 'find ../sandboxes -type f -delete'; do
        submit_gated "$PWD/gate$((++id))"
        await_runs "gate$id"
        wipe "$how"
        touch "gate$id"
        await_state "$id" EXIT
        [[ $(job_field "$id" reason) == *'sandbox was removed'* ]]
    done
}

# A script that runs itself again, a staged script and a staged program; then a gang's own script.
run_staged_programs() {
    cp /bin/echo program
    printf '#!/bin/sh\n./program "$@"\n' >tool
    chmod +x tool
    write_script '[ "$1" ] || exec "$0" again' './tool "$1"'
    weir submit -K -o script.out --stage 'program >' --stage 'tool >' -f job.sh
    weir submit -K -o program.out ./program direct
    weir submit -K -o gang.out -n 2 --task-per host sh -c '"$WEIR_GANG_DIR/discover_hosts.sh"'
    is "$(cat script.out program.out)" $'again\ndirect'
    [[ $(<gang.out) == *:2 ]]
}

@test "staged programs run though the directory is noexec" {
    mount_host_dir noexec
    inside mount -t tmpfs -o noexec tmpfs /var/tmp
    inside mount -t tmpfs tmpfs /var/lib
    cluster 2
    unstaged
    run_staged_programs
    matches '*noexec, so scripts and sandboxes go in /var/lib/weir-0*' eval 'weir admin doctor || :'
    is "$(inside find /var/lib -type f ! -name scratch.lock)" ''
}

@test "they run for an ordinary user who has only a home for them" {
    mount_host_dir noexec
    inside mount -t tmpfs -o noexec tmpfs /var/tmp
    inside mount -t tmpfs -o mode=755 tmpfs /opt
    inside cp "$BUILD/bin/weir" /opt/weir
    inside install -d -o nobody /opt/home
    inside mount --bind /tmp /tmp
    inside mount -o remount,bind,noexec /tmp

    inside setpriv --reuid nobody --regid nogroup --clear-groups env -C /opt/home HOME=/opt/home \
        WEIR_SPOOL=/opt/home/spool WEIR_HOST_DIR=/var/tmp PATH=/opt:/usr/bin:/bin bash -ec "
        $(declare -f is write_script unstaged run_staged_programs)
        weir admin init --slots 2; unstaged; run_staged_programs; ls .cache/weir-*/sandboxes"
}
