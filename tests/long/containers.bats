#!/usr/bin/env bats
# Images, run by real Podman and Apptainer. The image is this machine's busybox; no registry is used.
# shellcheck disable=SC2016 # jobs' scripts hold a literal $

load ../lib/local
load conda
load images

NOBODY=$(id -u nobody)

setup_file() {
    ((EUID == 0)) && unshare --mount true 2>/dev/null || return 0
    flock "$TOP/tests/lab/common.bash" "$TOP/scripts/need-packages" containers mpi
    export STORE
    STORE=$(mktemp -d /tmp/weir-box.XXXXXX)
    make_image "$STORE/image"
    write_podman "$STORE/podman" "$STORE"
    import_image "$STORE/image" "$STORE/podman" || :
    need_conda APPTAINER apptainer apptainer
}

teardown_file() { rm -rf "${STORE:-}"; }

teardown() {
    let_weir_leave # so that the runtime removes its containers
    [[ ! ${STORE:-} ]] || end_namespaces "$STORE"
    end_test
}

# end_namespaces DIR: ends the idle process of each rootless Podman that has its state there.
end_namespaces() {
    local pause
    while read -r pause; do
        kill "$(<"$pause")" || :
        rm "$pause"
    done < <(find "$1"/{nobody,t} -name pause.pid 2>/dev/null)
}

setup() {
    [[ ${STORE:-} ]] || skip "needs root, and the right to make namespaces"
    TEST_TIME_LIMIT=${TEST_TIME_LIMIT:-120} begin_test "$BATS_TEST_TMPDIR"
    cluster 4
}

# use_runtime COMMAND [OPTIONS]
use_runtime() {
    printf '%s\n' '[hosts local]' 'address = 127.0.0.1' "container_runtime = $1" \
        "${2:+container_options = $2}" | configure
}

check_job_arrives() {
    local text=$'it\'s "two  words"\n$(touch hacked) `touch hacked` \\ * ; é'
    mkdir 'a,b:"c"=$(d)'
    cd a,b* || return
    ODD=$text run -9 weir submit -K --image "$IMAGE" -o out -- \
        sh -c 'cat /etc/mark; printf "<%s>" "$@" "$ODD" "$LSB_JOBID" "$(pwd)"; touch made; exit 9' sh "$text" '' --rm
    is "$(<out)" $'in the image\n'"$(printf '<%s>' "$text" '' --rm "$text" 1 "$PWD")"
    [[ -e made && ! -e hacked ]]
    cd ..
    weir submit -K -env none --image "$IMAGE" -f - <<<'cat /etc/mark; wc -l <$LSB_DJOB_HOSTFILE'
    is "$(weir logs 2)" $'in the image\n1'
    is "$(weir submit -I --image "$IMAGE" sh -c 'cat - /etc/mark' <<<typed)" $'typed\nin the image'
}

check_manifest() {
    weir submit -K -f - <<END
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "own"}, "spec": {"restartPolicy": "Never",
  "containers": [{"name": "c", "image": "$IMAGE", "args": ["with", "words"]}]}}
END
    weir submit -K -f - <<END
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "moved"}, "spec": {"restartPolicy": "Never",
  "containers": [{"name": "c", "image": "$IMAGE", "command": ["pwd"], "workingDir": "/app"}]}}
END
    is "$(weir logs 5) $(weir logs 6)" 'entered with words /app'
}

has_said() { is "$(weir logs 4 | xargs)" "$1"; }

check_signals_and_end() {
    weir submit --image "$IMAGE" sh -c '(trap "" USR1 INT TERM; setsid sleep 987 &)
        trap "echo usr1" USR1; trap "echo int" INT; trap "" TERM; echo begun; while :; do sleep 986 & wait; done'
    await 60 has_said begun
    is "$(weir attach 4 cat /etc/mark </dev/null)" 'in the image'
    weir cancel --signal USR1 4
    await 30 has_said 'begun usr1'
    [[ $(pids_of 'sleep 987 ') ]]
    weir cancel 4
    await_state 4 EXIT
    has_said 'begun usr1 int'
    [[ ! $(pids_of 'sleep 987 ') ]]
}

use_podman() {
    IMAGE=localhost/box:1
    "$STORE/podman" run --pull=never --rm --cgroups=disabled --network=host --ulimit nofile=99:99 \
        --ulimit nproc=999:999 "$IMAGE" || skip "Podman cannot run on this machine"
    use_runtime "$STORE/podman" "--pull=never ${1:-}"
}

use_apptainer() {
    IMAGE=$STORE/image
    "$APPTAINER/bin/apptainer" exec --userns "$IMAGE" true || skip "Apptainer cannot run on this machine"
    use_runtime "$APPTAINER/bin/apptainer" "--userns ${1:-}"
}

@test "Podman runs a job's image, and keeps nothing of it" {
    use_podman
    check_job_arrives
    check_signals_and_end
    check_manifest
    is "$("$STORE/podman" ps --all --quiet)" ''
}

# With subordinate ids that only this command sees, and a spool of its own.
as_nobody() {
    local home=$STORE/nobody
    unshare --mount sh -c 'mount -t cgroup2 cgroup2 /sys/fs/cgroup && mount --bind "$0" /etc/subuid &&
        mount --bind "$0" /etc/subgid && exec "$@"' "$home/ids" \
        setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups env -C "$home" HOME="$home" \
        XDG_RUNTIME_DIR="$home" WEIR_SPOOL="$home/spool" WEIR_HOST_DIR="$home/host" "$@" 3>&- 4>&-
}

@test "rootless Podman runs as the owner, and still works after its first job is killed" {
    local podman=(podman --runtime=crun --storage-driver=vfs --cgroup-manager=cgroupfs --events-backend=none)
    local weir=$STORE/nobody/weir
    chmod 755 "$STORE"
    install -d -o nobody "$STORE/nobody"
    install "$BUILD/bin/weir" "$weir"
    echo nobody:200000:65536 >"$STORE/nobody/ids"
    tar -C "$STORE/image" -c . | as_nobody "${podman[@]}" import -q - localhost/box:1 &&
        as_nobody "${podman[@]}" run --pull=never --rm --cgroups=disabled --network=host localhost/box:1 true ||
        skip "rootless Podman cannot run on this machine"
    end_namespaces "$STORE"
    as_nobody "$weir" admin init --slots 1
    printf '%s\n' '[hosts local]' "container_runtime = ${podman[*]}" 'container_options = --pull=never' \
        '[cluster]' 'job_terminate_interval = 1' >>"$STORE/nobody/spool/conf/weir.conf"
    as_nobody "$weir" submit --image localhost/box:1 sh -c 'trap "" INT TERM; touch made; sleep 987'
    await 60 test -e "$STORE/nobody/made"
    is "$(stat -c %U "$STORE/nobody/made")" nobody
    as_nobody "$weir" cancel 1
    run -1 as_nobody "$weir" wait --timeout 60 1
    run -0 --separate-stderr as_nobody "${podman[@]}" ps --all --quiet
    is "$output$(pids_of 'sleep 987 ')" ''
}

@test "Apptainer runs a job's image, and keeps nothing of it" {
    use_apptainer
    check_job_arrives
    check_signals_and_end
    check_manifest
}

# The image sets EPOCHS, ODD, EMPTY, KEPT and LD_LIBRARY_PATH.
check_variables() {
    local text=$'it\'s "two  words"\n$(touch hacked) `touch hacked` $HOME é \\'
    local show='printf "<%s>" "$EPOCHS" "$ODD" "${EMPTY-unset}" "$KEPT" "${LD_LIBRARY_PATH%%:*}"'
    EPOCHS=100 ODD=$text EMPTY='' LD_LIBRARY_PATH=/hosts env 'not.a.name=1' 'BASH_FUNC_f%%=() { :; }' UID=7 \
        weir submit -K --image "$IMAGE" -o out sh -c "$show"
    is "$(<out)" "$(printf '<%s>' 100 "$text" '' image /images)"
    [[ ! -e hacked ]]

    # What describes a machine is the image's, unless the job gives it a value.
    show='echo $EPOCHS $PATH ${LD_LIBRARY_PATH%%:*} $HOME $TMPDIR'
    weir submit -K -f - <<END || :
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "own"}, "spec": {"restartPolicy": "Never",
  "initContainers": [{"name": "i", "image": "$IMAGE", "command": ["sh", "-c", "echo \$PATH"],
    "env": [{"name": "PATH", "value": "/first:/bin"}]}],
  "containers": [{"name": "c", "image": "$IMAGE", "command": ["sh", "-c", "$show"], "env": [
    {"name": "EPOCHS", "value": "5"}, {"name": "PATH", "value": "/app:/bin"}, {"name": "HOME", "value": "/app"},
    {"name": "LD_LIBRARY_PATH", "value": "/app/lib"}, {"name": "TMPDIR", "value": "/app/tmp"}]}]}}
END
    is "$(weir logs 2)" $'/first:/bin\n5 /app:/bin /app/lib /app /app/tmp'

    export SECRET=$SRANDOM.$SRANDOM
    weir submit --image "$IMAGE" -env "all, PATH=/$SECRET:/bin" sh -c 'echo $SECRET $PATH >seen; sleep 987'
    await 60 test -s seen
    is "$(<seen)" "$SECRET /$SECRET:/bin"
    [[ $(pids_of '*sleep 987*') && ! $(pids_of "*$SECRET*") ]]
}

@test "under Podman a job's variables beat the image's, stay text, and are on no command line" {
    use_podman
    check_variables
}

@test "under Apptainer a job's variables beat the image's, stay text, and are on no command line" {
    use_apptainer
    check_variables
}

# The image has no C library at all.
check_blaunch() {
    weir submit -K -n 2 --image "$IMAGE" -o out blaunch 'echo $RANK $(cat /etc/mark)'
    is "$(sort out | xargs)" '0 in the image 1 in the image'
}

# IMAGE has borrowed this machine's programs.
check_mpi() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
    local launcher
    for launcher in mpiexec.mpich mpirun.openmpi; do
        "mpicc.${launcher#*.}" -o reduce "$TOP/tests/fixtures/mpi/reduce.c"
        weir submit -K -n 3 --image "$IMAGE" -o "$launcher.out" "$launcher" ./reduce || :
        run cat "$launcher.out"
        says '3 ranks on 1 hosts: sum 6'
    done
}

@test "blaunch and mpiexec work inside Podman's images" {
    use_podman
    check_blaunch
    use_podman "$(borrowed_programs --volume)"
    check_mpi
}

# The follower has the mounts, and so the jobs do.
check_noexec_host_dir() {
    mkdir -p "$WEIR_HOST_DIR" runs
    configure <<<$'[cluster]\nkick = no\n[hosts local]\nshared_fs = no'
    weir submit -b +1h true # so that the follower stays between the jobs
    unshare --mount sh -ec 'mount -t tmpfs -o noexec tmpfs "$WEIR_HOST_DIR"; mount --bind runs /var/tmp
        exec weir dispatch --follow=100' 3>&- &
    check_blaunch
    write_script 'cat /etc/mark'
    weir submit -K --image "$IMAGE" -o staged.out ./job.sh
    is "$(<staged.out)" 'in the image'
    ls runs/weir-0/kit
}

@test "Podman's images run weir's tools and staged programs though host_dir is noexec" {
    use_podman
    check_noexec_host_dir
}

@test "so do Apptainer's" {
    use_apptainer
    check_noexec_host_dir
}

@test "blaunch and mpiexec work inside Apptainer's images" {
    use_apptainer
    check_blaunch
    use_apptainer "$(borrowed_programs --bind)"
    check_mpi
}

# Devices that no driver serves stand for GPUs, with a CDI file such as NVIDIA's toolkit writes.
make_gpus() {
    local gpu devices=()
    mkdir -p "$STORE/cdi" "$STORE/dev/dri"
    [[ -e $STORE/dev/kfd ]] || mknod "$STORE/dev/kfd" c 240 9
    for gpu in 0 1 2; do
        [[ -e $STORE/dev/dri/gpu$gpu ]] || mknod "$STORE/dev/dri/gpu$gpu" c 240 "$gpu"
        devices+=("$(jq -n --arg gpu "$gpu" '{name: $gpu, containerEdits: {deviceNodes:
            [{path: "/dev/nvidia\($gpu)", type: "c", major: 240, minor: ($gpu | tonumber)}]}}')")
    done
    jq -s '{cdiVersion: "0.5.0", kind: "nvidia.com/gpu", devices: .}' <<<"${devices[*]}" >"$STORE/cdi/nvidia.json"
}

# tasks_get PATTERN VARIABLE: while a job holds GPU 0, each of two tasks picks from the devices that
# it may open, as a driver would.
tasks_get() {
    local probe='eval want=\$$1; set -- $(for f in $0; do (: <$f) 2>&1 | grep -q permitted || echo $f; done)
        shift $want; echo $1'
    weir submit -K -n 2 --task-per slot -gpu num=2:j_exclusive=yes:block=yes --image "$IMAGE" -oo out \
        sh -c "$probe" "$1" "$2"
    is "$(sort out | xargs)" "${1/\*/1} ${1/\*/2}"
}

@test "in Podman's containers each task has its own GPU, NVIDIA's or AMD's, with or without a device cgroup" {
    use_podman
    make_gpus
    local cgroups
    configure <<<"[hosts local]"$'\n'"gpus = 3 files=$STORE/dev/dri/gpu[0-2]"
    submit_gated gate --gpus 1
    await_runs gate
    for cgroups in yes no; do
        printf '%s\n' '[hosts local]' "cgroups = $cgroups" "gpus = 3 files=$STORE/dev/dri/gpu[0-2]" | configure
        tasks_get '/dev/nvidia*' CUDA_VISIBLE_DEVICES
        printf '%s\n' '[hosts local]' "gpus = 3 vendor=amd files=$STORE/dev/dri/gpu[0-2]" | configure
        tasks_get '/dev/dri/gpu*' ROCR_VISIBLE_DEVICES
    done
}

@test "in Apptainer's containers each task has its own GPU, and a job with none has none, whatever the image says" {
    use_apptainer
    printf '%s\n' '[hosts local]' 'gpus = 3' | configure
    submit_gated gate --gpus 1
    await_runs gate
    local tasks=(-K -n 2 --task-per slot -gpu num=2:j_exclusive=yes:block=yes --image "$IMAGE" -oo out -e errors)
    weir submit "${tasks[@]}" sh -c 'echo $CUDA_VISIBLE_DEVICES'
    is "$(sort out | xargs)" '1 2'
    printf '%s\n' '[hosts local]' 'gpus = 3 vendor=amd' | configure
    weir submit "${tasks[@]}" sh -c 'echo $ROCR_VISIBLE_DEVICES'
    is "$(sort out | xargs)" '1 2'
    weir submit -K --image "$IMAGE" -oo out sh -c 'echo "[${CUDA_VISIBLE_DEVICES-unset}]"'
    is "$(<out)" '[]'
}

# on_host CMD...: as root, where /run is $STORE/nobody/run and nobody has subordinate ids.
on_host() {
    unshare --mount sh -c 'mount -t cgroup2 cgroup2 /sys/fs/cgroup && mount --bind "$0/ids" /etc/subuid &&
        mount --bind "$0/ids" /etc/subgid && mount --bind "$0/run" /run && mount --make-rshared / && exec "$@"' \
        "$STORE/nobody" "$@" 3>&- 4>&-
}

# in_login HOME CMD...: as nobody, with the variables of a login. Podman wants a short TMPDIR.
in_login() {
    on_host setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups env -C "$1" HOME="$1" TMPDIR="$STORE/t" \
        XDG_RUNTIME_DIR="$LOGIN" DBUS_SESSION_BUS_ADDRESS="unix:path=$LOGIN/bus" "${@:2}"
}

# prepare_rootless HOME [VARIABLE...]: imports the image there, as nobody.
prepare_rootless() {
    ROOTLESS=(podman --runtime=crun --storage-driver=vfs --events-backend=none)
    chmod 755 "$STORE"
    install -d -o nobody "$1" "$STORE/t"
    install "$BUILD/bin/weir" "$STORE/nobody/weir"
    echo nobody:200000:65536 >"$STORE/nobody/ids"
    import_image "$STORE/image" in_login "$1" env "${@:2}" "${ROOTLESS[@]}" ||
        skip "rootless Podman cannot run on this machine"
    end_namespaces "$STORE"
}

@test "rootless Podman runs a job that was submitted from a login on another host" {
    local home=$STORE/nobody/personal LOGIN=/run/user/$NOBODY
    mkdir -p "$STORE/nobody/run/user"
    prepare_rootless "$home" -u XDG_RUNTIME_DIR
    local weir=(in_login "$home" env WEIR_SPOOL="$home/spool" WEIR_HOST_DIR="$home/host" ../weir)
    "${weir[@]}" admin init --slots 1
    printf '%s\n' '[hosts local]' "container_runtime = ${ROOTLESS[*]}" 'container_options = --pull=never' \
        >>"$home/spool/conf/weir.conf"
    "${weir[@]}" submit -K --image localhost/box:1 -o out sh -c 'echo ran $XDG_RUNTIME_DIR $DBUS_SESSION_BUS_ADDRESS'
    is "$(<"$home/out")" ran
}

@test "under an agent that is root, it also runs after the login that pulled its image has ended" {
    local home=$STORE/nobody/shared LOGIN=/run/user/$NOBODY
    mkdir -p "$STORE/nobody/run/user"
    install -d -o nobody -m 700 "$STORE/nobody$LOGIN"
    prepare_rootless "$home"
    rm -r "${STORE:?}/nobody$LOGIN"

    export WEIR_SPOOL=$STORE/spool WEIR_HOST_DIR=$STORE/host
    weir admin init --shared root --slots 1
    printf '%s\n' '[cluster]' 'kick = no' 'system_users = nobody' '[hosts local]' "container_runtime = ${ROOTLESS[*]}" \
        'container_options = --pull=never' | configure
    in_login "$home" ../weir submit --image localhost/box:1 -o out id -u
    on_host "$STORE/nobody/weir" dispatch
    dispatch_until has_state 1 DONE
    is "$(head -n 1 "$home/out")" "$NOBODY"
}

# The image has a /bin/sh of its own, and this machine's could not run there.
check_condor() {
    local transfer
    mkdir start
    for transfer in IF_NEEDED YES; do
        weir submit -K -f - <<END
container_image = $IMAGE
executable = /bin/sh
arguments = "-c 'touch \$TMPDIR/own.tmp && rm \$_CONDOR_SCRATCH_DIR/own.tmp && grep ProcId \$_CONDOR_JOB_AD >made'"
initialdir = start
error = $PWD/errors
should_transfer_files = $transfer
queue
END
        is "$(cat errors start/made)" 'ProcId = 0'
        rm start/made
    done
}

@test "under Podman an HTCondor job runs the image's executable, with its scratch directory" {
    use_podman
    check_condor
}

@test "under Apptainer an HTCondor job runs the image's executable, with its scratch directory" {
    use_apptainer
    check_condor
}
