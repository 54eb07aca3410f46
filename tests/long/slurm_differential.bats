#!/usr/bin/env bats
# The same command lines and scripts go to a real Slurm and to weir, which must answer alike.
# docs/slurm-migration.md has the differences that are intended.

load ../lab/remote
load ../lib/slurm_names

LINES_DIR=$BATS_TEST_DIRNAME/slurm_lines

setup_file() {
    SSH_LAB_HOSTS=4 SSH_LAB_PRIVATE=/tmp lab_up ssh
}

teardown() {
    [[ ! -d $TEST_DIR/slurm-lab ]] || "$TOP/tests/lab/slurm-lab" down "$TEST_DIR/slurm-lab"
    end_test
}

# slurm_up LINE...: with these in its slurm.conf.
slurm_up() {
    SLURM_LAB_ACCOUNTING=1 SLURM_LAB_EXTRA=$(printf '%s\n' MinJobAge=3600 "$@") \
        "$TOP/tests/lab/slurm-lab" up "$TEST_DIR/slurm-lab" 4
}

# replay_both FILE: writes slurm.txt and weir.txt.
replay_both() {
    mkdir slurm weir
    (cd slurm && "$TOP/tests/lab/slurm-lab" run "$TEST_DIR/slurm-lab" "$LINES_DIR/replay" "$1") >slurm.txt
    (use_slurm_names && cd weir && lab run "$LINES_DIR/replay" "$1") >weir.txt
    is "$(grep -c '^\$ ' weir.txt)" "$(grep -c '^[^#]' "$1")"
}

@test "command lines give the same output, exit codes and job variables" {
    time_limit 900
    SLURM_LAB_NODES='host1 host2' slurm_up 'PartitionName='{'normal Default=YES',test}' Nodes=host[1-2]'
    # Slurm takes nodes in their order, and without weights weir would go by the machine's load.
    printf '%s\n' '[hosts lab]' 'names = host[1-2]' "agent = $LAB_AGENT" 'slots = 4' 'memory = 4000M' \
        '[hosts second]' 'names = host2' 'weight = 2' '[queue normal]' 'exclusive = yes' '[queue test]' | configure_remote
    replay_both "$LINES_DIR/lines"
    diff -U 3 -F '^\$ ' slurm.txt weir.txt
}

# by_script TRANSCRIPT: a line for each script, with its name and all that was answered.
by_script() {
    awk '/^\$ / { gsub(/.*\/|\.sbatch/, "", $3); printf "\n%s", $3; next } { printf " %s", $0 }' "$1"
    echo
}

# The nodes claim more than the machine has, and no job uses it: each only prints its variables.
@test "the scripts of the corpus ask for the same, and get the same variables" {
    need_shared
    time_limit 900
    local keys='CPUs=256 Sockets=32 CoresPerSocket=8 RealMemory=1100000 Gres=gpu:geforce_rtx_3090:4'
    keys+=' Features=V4,V5,V6,V9,gpu,haswell,memfs,GPU_MEM:32GB'
    local site=(GresTypes=gpu 'PartitionName=normal Nodes=host[1-4] Default=YES'
        'PartitionName='{c2_cpu,compute,default_cpu,gpu,hpg2-compute,owners,plgrid-gpu-a100}' Nodes=host[1-4]'
        'PartitionName='{rome,shared-cpu,smp,standard,test,topola,west}' Nodes=host[1-4]')
    SLURM_LAB_NODES=$(echo host{1..4}) SLURM_LAB_NODE_KEYS=$keys \
        SLURM_LAB_GRES='NodeName=host[1-4] Name=gpu Type=geforce_rtx_3090 File=/dev/null,/dev/zero,/dev/full,/dev/random' \
        slurm_up "${site[@]}"
    printf '%s\n' "NodeName=host[1-4] $keys" "${site[@]}" >slurm.conf
    printf '%s\n' '[cluster]' "include = $PWD/slurm.conf" '[hosts lab]' 'names = host[1-4]' \
        "agent = $LAB_AGENT" | configure_remote

    local script
    for script in "$SHARED"/corpus/sbatch/*.sbatch; do
        cp "$script" .
        echo "from_corpus ../${script##*/}"
    done >corpus
    replay_both "$PWD/corpus"
    # weir has no heterogeneous jobs, shows the one queue and the memory that it settled on, and
    # still takes --workdir.
    is "$(diff <(by_script slurm.txt) <(by_script weir.txt) | awk '/^>/ { print $2 }' | xargs)" \
        'hetjob per-gpu workdir'
    is "$(grep -cx 'exit 0' weir.txt)" $(($(wc -l <corpus) - 1))
}
