# The fault harness, for suites that load it after helpers. A scenario NAME is three functions:
#
#   NAME_prepare   makes the state from which every round starts
#   NAME_act       runs one command through `victim`, and sets $status and $output as `run` does
#   NAME_verify    says whether all is well after the fault
#
# Jobs are made by `job TAG`, and log each of their runs.
# shellcheck shell=bash disable=SC2154 # bats sets status, output and stderr

# shellcheck disable=SC2034 # the suites read it
EVERY_FAULT=(kill:none kill:all kill:data tear:none EIO:none EIO:all ENOSPC:none)

begin_fault_test() {
    begin_test "$BATS_TEST_TMPDIR"
    DISK=$(realpath "$TEST_DIR")/disk
    export WEIR_SPOOL=$DISK/spool FAULT_DIR=$TEST_DIR/model
    mkdir "$DISK" "$FAULT_DIR"
    touch ran acknowledged
    configure <<<$'[cluster]\nkick = no\n[hosts local]\nslots = 8'
}

# watched CMD...: its syncs reach the model of the disk.
watched() {
    FAULT_ROOT=$DISK LD_PRELOAD="$BUILD/tests/tools/faults.so ${LD_PRELOAD:-}" "$@"
}

# victim CMD...: meets the fault $KIND at its step $STEP.
victim() {
    FAULT_KIND=$KIND FAULT_STEP=$STEP watched "$@"
}

# submit_job TAG [OPTION...]
submit_job() {
    # shellcheck disable=SC2016 # for the job's shell
    weir submit -env none -o /dev/null "${@:2}" /bin/sh -c 'echo "$LSB_JOBID $0" >>ran' "$1"
}

# job TAG [OPTION...]: submits a job that must then run exactly once, under the id that was printed.
job() {
    local id
    id=$(watched submit_job "$@") && echo "$id $1" >>acknowledged
}

# The entries of a directory, as it was last synced ("all") or as it is ("data").
surviving_entries() {
    if [[ $1 == data ]]; then
        find "$2" -mindepth 1 -maxdepth 1 -printf '%i %y %m %f\n'
    elif [[ -e $FAULT_DIR/$3 ]]; then
        echo "$(<"$FAULT_DIR/$3")"
    fi
}

# rebuild HOW FROM INODE TO
rebuild() {
    local inode type mode name saved
    while read -r inode type mode name && [[ $name ]]; do
        saved=$FAULT_DIR/$inode
        [[ -e $saved ]] || saved=/dev/null
        if [[ $type == d ]]; then
            mkdir -m "0$mode" "$4/$name"
            rebuild "$1" "$2/$name" "$inode" "$4/$name"
        else
            install -m "$mode" "$saved" "$4/$name"
        fi
    done < <(surviving_entries "$@")
}

# cut_power all|data|none: "all" loses every change that was not synced. "data" loses the contents,
# though each change of a name got through. The hosts are elsewhere, and do not notice.
cut_power() {
    [[ $1 != none ]] || return 0
    mkdir "$DISK.after"
    rebuild "$1" "$DISK" "$(stat -c %i "$DISK")" "$DISK.after"
    rm -rf "$DISK"
    mv "$DISK.after" "$DISK"
    settle_disk
}

# From here on, all that is there counts as synced.
settle_disk() {
    rm -rf "$FAULT_DIR"
    mkdir "$FAULT_DIR"
    watched sync -f "$DISK"
}

save_start() {
    rm -rf "$TEST_DIR/start"
    mkdir -p "$TEST_DIR/start" "$WEIR_HOST_DIR"
    cp -a "$DISK" ran acknowledged "$TEST_DIR/start"
    cp -a "$WEIR_HOST_DIR" "$TEST_DIR/start/host"
}

# The last round's agent may still be on its way out, so each round has a host directory.
return_to_start() {
    rm -rf "$DISK"
    WEIR_HOST_DIR=$TEST_DIR/host.$((++ROUNDS))
    cp -a "$TEST_DIR/start/disk" "$DISK"
    cp -a "$TEST_DIR/start/host" "$WEIR_HOST_DIR"
    cp "$TEST_DIR"/start/{ran,acknowledged} .
    settle_disk
}

sound() {
    local said
    said=$(weir admin fsck 2>&1) || { echo "$said" && return 1; }
}

pass_finishes() {
    weir dispatch && weir jobs --json >jobs.json && ! grep -qE '"(PEND|RUN|UNKWN)"' jobs.json
}

finish_jobs() {
    await 30 pass_finishes
}

# A host's tombstones would hide a second start, so look for its cause: a start with no record.
starts_are_recorded() {
    local claim
    for claim in "$WEIR_HOST_DIR"/*/*/live/*; do
        claim=${claim##*/}
        [[ $claim == '*' ]] || grep -qE "^\w+ (start|status) id=${claim%%.*} " "$WEIR_SPOOL"/journal/0* ||
            { echo "job ${claim%%.*} was started, and the journal does not know" && return 1; }
    done
}

ran_once_each() {
    awk 'FILENAME == "ran" { ran[$0]; if (ids[$1]++ || tags[$2]++) bad = bad "doubled: " $0 "\n" }
         FILENAME != "ran" && !($0 in ran) { bad = bad "lost: " $0 "\n" }
         END { printf "%s", bad; exit bad != "" }' ran acknowledged
}

# The promise: the spool is sound, takes new work, and runs each acknowledged job once.
all_is_well() {
    sound && starts_are_recorded && job after && finish_jobs && ran_once_each && sound
}

# A command that failed names the cause. One that met a harmless fault may succeed.
failed_clearly() {
    case $KIND:$status in
    kill:137 | tear:137 | EIO:0 | ENOSPC:0 | tear:0) ;;
    EIO:1) [[ $stderr == *'weir: '*'Input/output error'* ]] ;;
    ENOSPC:1) [[ $stderr == *'weir: '*'No space left on device'* ]] ;;
    *) false ;;
    esac
}

# sweep NAME KIND:POWER...: a round for each step of the command, and one after its last.
sweep() {
    local name=$1 fault fired
    "${name}_prepare"
    save_start
    stop_tracing
    for fault in "${@:2}"; do
        KIND=${fault%:*} fired=yes
        for ((STEP = 1; ${#fired}; STEP++)); do
            return_to_start
            "${name}_act"
            fired=
            [[ ! -e $FAULT_DIR/fired ]] || fired=$(<"$FAULT_DIR/fired")
            if ! { if [[ $fired ]]; then failed_clearly; else ((status == 0)); fi &&
                cut_power "${fault#*:}" && "${name}_verify"; }; then
                echo "after $fault at step $STEP (${fired:-none}), status $status: $stderr"
                return 1
            fi
        done
        echo "# $name, $fault: $((STEP - 2)) steps" >&3
        ((STEP > 4))
    done
}

submit_prepare() {
    job taken
    finish_jobs
    job queued
}

submit_act() {
    run --separate-stderr victim submit_job victim
    ((status != 0)) || echo "$output victim" >>acknowledged
}

# A job that was not acknowledged runs only if the command was killed, or warned of it.
submit_verify() {
    all_is_well || return
    ((status != 1)) || [[ $stderr == *'may run'* ]] || ! grep victim ran
}

retry_prepare() { submit_prepare; }

retry_act() {
    run --separate-stderr victim submit_job victim --key k
    job victim --key k
}

retry_verify() { all_is_well; }

control_prepare() {
    job taken
    HELD=$(submit_job held -H)
    finish_jobs
}

control_act() {
    run --separate-stderr victim weir release "$HELD"
    ((status != 0)) || echo "$HELD held" >>acknowledged
}

control_verify() { all_is_well; }

# It finds a torn tail, a result to collect, requests to take and jobs to start.
pass_prepare() {
    job finished
    weir dispatch
    await 30 grep -rq ' result ' "$WEIR_HOST_DIR"
    job first
    job second -H
    weir release 3
    weir cancel "$(submit_job cancelled)"
    weir admin queue close night
    printf 'half a rec' >>"$WEIR_SPOOL/journal/000001"
}

pass_act() {
    run --separate-stderr victim weir dispatch
}

pass_verify() {
    all_is_well && ! grep cancelled ran && ! weir submit -q night true 2>/dev/null
}

# It takes a request whose submitter died just before syncing its name.
unsynced_prepare() { :; }

unsynced_act() {
    KIND='kill' STEP=6 run -137 victim submit_job unacknowledged
    [[ $(<"$FAULT_DIR/fired") == "sync $WEIR_SPOOL/inbox" ]]
    rm "$FAULT_DIR/fired"
    pass_act
}

unsynced_verify() { job next && all_is_well; }

# It gives a job of an earlier pass a new command.
revision_prepare() {
    submit_job stale -H >/dev/null
    weir dispatch
    # shellcheck disable=SC2016 # for the job's shell
    weir modify -Z 'echo "$LSB_JOBID revised" >>ran' 1
    weir release 1
    echo '1 revised' >>acknowledged
}

revision_act() { pass_act; }

revision_verify() { all_is_well; }

# It begins a segment, removes expired ones and their payloads, and carries a held job over.
rotation_prepare() {
    configure <<<$'[cluster]\nhistory_period = 1d'
    advance_clock 0
    job expired
    finish_jobs
    advance_clock $((2 * 86400))
    weir dispatch
    job held -H
    weir dispatch
    advance_clock $((2 * 86400))
}

rotation_act() { pass_act; }

rotation_verify() {
    sound && weir release 2 && all_is_well && [[ -e $WEIR_SPOOL/journal/000003 ]]
}

# The record of a start is damaged, and the job has run.
repair_prepare() {
    job started
    weir dispatch
    await 30 grep -rq ' result ' "$WEIR_HOST_DIR"
    job queued
    sed -i 's/ start id=1 / stArt id=1 /' "$WEIR_SPOOL/journal/000001"
}

repair_act() {
    run --separate-stderr victim weir admin fsck --repair
}

repair_verify() {
    weir admin fsck --repair >/dev/null && grep -rq stArt "$WEIR_SPOOL/damaged" &&
        job after && finish_jobs && ran_once_each && has_state 1 DONE && sound
}

# There is an older backup under the same name.
backup_prepare() {
    job taken
    finish_jobs
    weir backup create "$DISK/backup"
    job queued
}

backup_act() {
    run --separate-stderr victim weir backup create "$DISK/backup"
}

backup_verify() {
    sound && weir backup verify "$DISK/backup" >/dev/null || return
    ((status == 0)) || return 0
    rm -r "$WEIR_SPOOL"
    weir backup restore "$DISK/backup" >/dev/null && weir admin resume && all_is_well
}

# One job has run since the backup, and must not run again.
replace_prepare() {
    job since
    weir backup create backup
    finish_jobs
    touch "$WEIR_SPOOL/conf/old"
}

replace_act() {
    run --separate-stderr victim weir backup restore --force backup
}

# The old spool is in its place or beside it, and the one in its place is whole.
replace_verify() {
    compgen -G "$DISK/spool*/conf/old" >/dev/null || return
    [[ $status != 0 || ! -e $WEIR_SPOOL/conf/old ]] && sound && weir admin resume && all_is_well
}

restore_prepare() {
    replace_prepare
    rm -r "$WEIR_SPOOL"
}

restore_act() {
    run --separate-stderr victim weir backup restore backup
}

restore_verify() {
    [[ $status == 0 || -e $WEIR_SPOOL ]] || weir backup restore backup >/dev/null || return
    sound && weir admin resume && all_is_well
}

# Stalls a submit before each of its steps in turn, while `$@` runs.
sweep_stalls() {
    local pid
    KIND=stall
    save_start
    for ((STEP = 1; ; STEP++)); do
        return_to_start
        { victim submit_job stalled >id || :; touch "$FAULT_DIR/done"; } 3>&- &
        pid=$!
        await 30 test -e "$FAULT_DIR/fired" -o -e "$FAULT_DIR/done"
        "$@"
        touch "$FAULT_DIR/go"
        wait "$pid"
        echo "$(<id) stalled" >>acknowledged
        [[ -e $FAULT_DIR/fired ]] || break
        echo "stalled before: $(<"$FAULT_DIR/fired")"
        cut_power all
        all_is_well
    done
    echo "# $*: $((STEP - 1)) steps" >&3
    ((STEP > 10))
}

others_submit() {
    job one
    job two
}

others_submit_and_a_pass_runs() {
    others_submit
    watched weir dispatch
}

a_pass_runs_between_others() {
    job one
    watched weir dispatch
    job two
}

# sweep_cuts STRIDE: cuts the journal within a batch that was being written when the power failed.
sweep_cuts() {
    local segment=$WEIR_SPOOL/journal/000001 before after length
    job taken
    finish_jobs
    before=$(stat -c %s "$segment")
    job first
    weir cancel "$(submit_job cancelled)"
    save_start
    KIND='kill'
    for ((STEP = 1; ; STEP++)); do
        return_to_start
        run -137 victim weir dispatch
        [[ $(<"$FAULT_DIR/fired") != "sync $segment" ]] || break
    done
    save_start
    cp "$segment" "$TEST_DIR/whole"
    after=$(stat -c %s "$segment")
    ((after > before + 500))
    for length in $(seq "$before" "$1" "$after") $((after - 1)) "$after"; do
        return_to_start
        head -c "$length" "$TEST_DIR/whole" >"$segment"
        echo "cut at $length"
        all_is_well
        run ! grep cancelled ran
    done
    echo "# $((after - before)) bytes, in strides of $1" >&3
}
