#!/usr/bin/env bats
# weir as the scheduler of a real cluster's pods. tests/long/kubernetes.bats has the slow cases.

load kubernetes

setup_file() { cluster_up 1; }

@test "one pass binds pods only where they fit and are allowed, and tells the others why" {
    {
        node a 2 'disk: ssd, gen: "3", topology.kubernetes.io/zone: east'
        node b 4 '' 'taints: [{key: gpu, value: "yes", effect: NoSchedule}]' 'nvidia.com/gpu: 2'
        node c 8 '' 'unschedulable: true'
        BY=default-scheduler pod other 'cpu: 1200m' '' "nodeName: ${SPACE}a"
        pod p1 'cpu: 500m' '' 'nodeSelector: {disk: ssd}'
        BY=weir pod p2 'cpu: 300m' '' 'affinity: {nodeAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
            {matchExpressions: [{key: gen, operator: Gt, values: ["2"]}]}]}}}'
        pod p3 'cpu: 100m'
        pod p4 'nvidia.com/gpu: 2' '' 'tolerations: [{key: gpu, operator: Exists}]'
        pod p5 'nvidia.com/gpu: 1' '' 'tolerations: [{key: gpu, operator: Exists}]'
        pod p6 '' '' 'nodeSelector: {disk: tape}'
        pod p7 '' '' 'topologySpreadConstraints: [{maxSkew: 1, topologyKey: disk,
            whenUnsatisfiable: DoNotSchedule}]'
        pod p8 '' "$(in_queue nowhere)"
    } | create
    use_cluster '[cluster]' 'kick = no' '[queue normal]' 'backfill = greedy'
    weir dispatch
    matches 'other=a p1=a p2=a p3=- p4=b p5=- p6=- p7=a p8=-' bindings
    matches '*1 host with a taint*(gpu=yes:NoSchedule)*1 host closed*short of cpu*' reason_of p3
    matches '*short of GPUs*' reason_of p5
    matches '*3 hosts not matching its node selector*' reason_of p6
    matches "no such queue 'nowhere'*" reason_of p8
    matches "$(named p1 id)" api api/v1 pods/p1 '.metadata.annotations["lsf.ibm.com/jobId"]'
    matches "$SPACE@k8s" named p1 user
    matches '*cpu=0.8*zone_name=east*' host_field "${SPACE}a" 'resources | join(" ")'
    matches 'the node is cordoned' host_field "${SPACE}c" reason

    # With nothing changed, a pass writes nothing; and no ordinary job may go to a node.
    local versions
    versions=$(api api/v1 pods '[.items[].metadata.resourceVersion] | join(" ")')
    weir dispatch
    matches "$versions" api api/v1 pods '[.items[].metadata.resourceVersion] | join(" ")'
    run -1 weir submit true
    [[ $output == *'only for jobs that have an image'* ]]
    run -1 weir admin run -m "${SPACE}a" "$(named p3 id)"
    [[ $output == *'a pod cannot be forced'* ]]
    { weir admin doctor || :; } | grep 'nodes have no agent'
    lab run bjobs -w -p | grep -E "$SPACE@k8s +PEND .* p3 "

    kubectl uncordon "${SPACE}c"
    kubectl annotate --overwrite pod p8 lsf.ibm.com/queue=idle
    finish_pods Succeeded p4
    kubectl delete pod p1 p6
    await 90 after_pass matches 'other=a p2=a p3=[ac] p4=b p5=b p7=a p8=[ac]' bindings
    matches '' reason_of p5
    matches DONE named p4 state
    matches 'its pod was deleted' named p1 reason
    matches EXIT named p6 state
}

@test "a Job that is preempted twice keeps its retries, and completes" {
    { node a 32 && batch_job low 10 'cpu: 1' '' "$(in_queue idle)"; } | create
    use_cluster '[hosts default]' 'names = all' 'mxj = 10'
    follow
    local round
    for round in 1 2; do
        await 90 has_bound job-name=low 10
        batch_job "high$round" 10 'cpu: 1' '' "$(in_queue priority)" | create
        await 90 has_bound "job-name=high$round" 10
        has_bound job-name=low 0
        # shellcheck disable=SC2046 # one name a word
        finish_pods Succeeded $(bound_pods "job-name=high$round")
    done
    await 90 has_bound job-name=low 10
    # shellcheck disable=SC2046
    finish_pods Succeeded $(bound_pods job-name=low)
    kubectl wait --for=condition=Complete --timeout=90s job/low
    matches null api apis/batch/v1 jobs/low .status.failed
    matches 20 grep -c ' end .*cause=preempt' "$WEIR_SPOOL/journal/000001"
}

@test "namespaces give defaults; closed queues, dependencies, windows and limits hold pods" {
    node a 8 | create
    kubectl annotate namespace "$SPACE" lsf.ibm.com/queue=idle lsf.ibm.com/project=atlas
    use_cluster '[queue brief]' 'runlimit = 1s'
    weir admin queue close idle
    {
        pod first '' 'annotations: {lsf.ibm.com/user: root}'
        pod second '' "annotations: {lsf.ibm.com/queue: normal,
            lsf.ibm.com/dependency: 'done($SPACE/first)'}"
        pod third '' "$(in_queue brief)"
    } | create
    await_reason first 'its queue idle is closed'
    await_reason second 'its dependency is not met yet'
    kubectl describe pod first | grep 'pendingReason: its queue idle is closed'
    matches atlas named first project
    matches "root.$SPACE@k8s" named first user
    await_named third reason 'it reached its run limit of 1s'
    weir admin queue open idle
    await_bindings 'first=a second=-'
    run -1 weir hold "$(named first id)"
    finish_pods Succeeded first
    await_bindings 'first=a second=a'

    local hour=$((($(date +%-H) + 12) % 24))
    printf '%s\n' '[queue normal]' "run_window = $hour:00-$hour:01" | configure
    await_bindings 'first=a'
    await_named second reason '*run window is closed*'
    pod fourth '' | create
    await_bindings 'first=a fourth=a'
    weir cancel "$(named fourth id)"
    await_bindings 'first=a'
}

@test "a pod group is bound whole or not at all" {
    local group='labels: {pod-group.scheduling.sigs.k8s.io/name: team,
        pod-group.scheduling.sigs.k8s.io/min-available: "3"}'
    { node a 2 && node b 1 && pod g1 'cpu: 1' "$group" && pod g2 'cpu: 1' "$group"; } | create
    use_cluster
    follow
    await_reason g1 'has 2 of the 3 pods'
    pod g3 'cpu: 2' "$group" | create
    await_reason g3 'short of cpu'
    matches 'g1=- g2=- g3=-' bindings
    node c 1 | create
    await_bindings 'g1=[bc] g2=[bc] g3=a'
    matches 3 named team slots
    finish_pods Succeeded g1 g2 g3
    await_named team state DONE
}

@test "annotations count on a Job, and the last retry of its gang runs" {
    local asks='annotations: {lsf.ibm.com/minConcurrent: "3", lsf.ibm.com/queue: priority}' pods
    { node a 2 && batch_job gang 3 'cpu: 1' "$asks" | sed 's/backoffLimit: 0/backoffLimit: 1/'; } | create
    use_cluster
    follow
    await 90 matches '*short of cpu*' weir jobs
    matches 0 count_bound job-name=gang
    is "$(weir jobs --json | jq -c '.[] | [.name, .queue, .slots]')" '["gang","priority",3]'

    node b 1 | create
    await 90 has_bound job-name=gang 3
    mapfile -t pods < <(bound_pods job-name=gang)
    finish_pods Succeeded "${pods[@]:0:2}"
    finish_pods Failed "${pods[2]}"
    await 90 has_bound job-name=gang 1
}

@test "a dependency on a Job's pod survives a drain" {
    { node a 1 && batch_job prep 1 'cpu: 1' | sed 's/backoffLimit: 0/backoffLimit: 1/'; } | create
    use_cluster '[cluster]' 'orphan_job_term_grace_period = 0'
    follow
    await 90 has_bound job-name=prep 1
    local first
    first=$(bound_pods job-name=prep)
    { node b 1 && pod next '' "annotations: {lsf.ibm.com/dependency: 'done($SPACE/$first)'}"; } | create
    await_reason next 'its dependency is not met yet'
    kubectl drain "${SPACE}a" --timeout 60s
    await_bindings 'next=- prep-*=b'
    finish_pods Succeeded "$(bound_pods job-name=prep)"
    await_bindings 'next=b *'
}

@test "an admitted Job gives back the room of pods that have succeeded, and keeps that of a retry" {
    local pods
    node a 4 | create
    use_cluster
    batch_job wide 4 'cpu: 1' 'labels: {kueue.x-k8s.io/queue-name: normal}' |
        sed 's/backoffLimit: 0/backoffLimit: 1/' | create
    follow
    await 90 has_bound job-name=wide 4
    mapfile -t pods < <(bound_pods job-name=wide)
    pod next 'cpu: 2' | create
    await_reason next 'short of cpu'
    finish_pods Succeeded "${pods[@]:0:2}"
    finish_pods Failed "${pods[2]}"
    await_named wide slots 2
    await 90 has_bound job-name=wide 2
    await_bindings 'next=a *'

    mapfile -t pods < <(bound_pods job-name=wide)
    finish_pods Succeeded "${pods[@]}"
    await_named wide state DONE
    weir admin fsck
}

@test "the logs of an admitted Job are those of all its pods, followed or not" {
    use_real_node
    use_cluster
    # shellcheck disable=SC2016 # for the pods' shell
    RUN='echo pod $JOB_COMPLETION_INDEX' batch_job six 6 'cpu: 100m' 'labels: {kueue.x-k8s.io/queue-name: normal}' '' \
        'completionMode: Indexed, suspend: true' | create
    follow
    await_named six state DONE
    is "$(weir logs 1 | sort | xargs)" 'pod 0 pod 1 pod 2 pod 3 pod 4 pod 5'
    is "$(weir logs -f 1 | sort | xargs)" 'pod 0 pod 1 pod 2 pod 3 pod 4 pod 5'
}

@test "a ParallelJob runs as a gang, and one that does not fit binds no pod" {
    use_real_node
    use_cluster
    follow
    # shellcheck disable=SC2016 # the pod expands these
    {
        RUN='echo $LSB_JOBID $WEIR_TASK_GROUP $WEIR_RANK' parallel_job pair \
            'headerTask: head, placement: {sameTerm: node}' 'tail 1 10m' 'head 1 10m'
        parallel_job wide '' 'all 3 600'
    } | create
    await_status pair jobStatus Succeeded
    await_status pair taskStatus.Succeeded 2
    local id
    id=$(named pair id)
    matches "$id head 0" kubectl logs -l "lsf.ibm.com/jobId=$id,parallelJob.name=pair,\
parallelJob.taskGroup.index=1,parallelJob.taskGroup.name=head,controller-uid"
    weir logs "$id" | grep -x "$id tail 1"
    await_status wide jobPendingReason '*short of cpu*'
    run -0 kubectl describe pj wide
    [[ $output == *'Job Pending Reason:'*'Job Status:'*'Pending'*'Task Status:'*'Pending:'*' 3'* ]]
    has_bound parallelJob.name=wide 0
    weir cancel "$(named wide id)"
    await_status wide jobStatus Failed
    await_bindings 'pair-*-0=node1 pair-*-1=node1'
}

@test "labelled jobs are held until their quota is there, and suspended again when preempted" {
    local label='kueue.x-k8s.io/queue-name: line'
    node a 16 | create
    create_on_own_nodes() { sed "s/restartPolicy/nodeSelector: {test: $SPACE}, &/" | create; }
    BY=default-scheduler batch_job first 3 'cpu: 1' "labels: {$label}" | create_on_own_nodes
    # Objects of one second are in the order of their last changes, and the controller changes the Job.
    await 90 matches Suspended api apis/batch/v1 jobs/first '.status.conditions[0].type'
    mpi_job second 2 "$label" >second.yaml
    await 90 eval 'create_on_own_nodes <second.yaml' # Its kind is new, and may not be served yet.
    matches '' admitted
    use_cluster
    use_quota 4
    follow
    await 90 matches first admitted
    await 90 has_bound job-name=first 3
    await 90 matches '*allows 4 cpu*' api apis/kubeflow.org/v2beta1 mpijobs/second \
        '.metadata.annotations["lsf.ibm.com/pendingReason"]'
    matches '*cpu=16 *' host_field "${SPACE}a" 'resources | join(" ")'

    batch_job third 4 'cpu: 1' "labels: {$label, kueue.x-k8s.io/priority-class: urgent}" | create
    await 90 matches third admitted
    await 90 has_bound job-name=third 4
    has_bound job-name=first 0
    matches PEND named first state
    weir cancel "$(named first id)"
    # shellcheck disable=SC2046 # one name a word
    finish_pods Succeeded $(bound_pods job-name=third)
    await 90 matches 'third second' admitted
    matches DONE named third state
    matches null api apis/batch/v1 jobs/first .status.failed
}

@test "a job with an image becomes an unprivileged pod, with its output, exit code and cancellation" {
    use_real_node
    use_cluster
    # shellcheck disable=SC2016 # none of this is for this shell
    TOKEN=secret GREETING='a $(HOME) $$ "b"' weir submit --image busybox -M 64 -J greet -env 'all, GREETING' \
        sh -c 'echo "$TOKEN$GREETING" "$1" $LSB_JOBID; grep CapEff /proc/self/status; exit 3' - '$(GREETING)'
    weir submit --image busybox -J long -R 'rusage[cpu=0.1]' -f - <<<$'#!/bin/sh\necho up; sleep 600'
    weir submit --image nowhere -J absent -R 'rusage[cpu=0.1]' true
    await_named greet exit_code 3
    # shellcheck disable=SC2016
    [[ $(<weir-1.out) == $'a $(HOME) $$ "b" $(GREETING) 1\nCapEff:\t0000000000000000' ]]
    await_named absent reason 'ErrImageNeverPull*'
    await 90 matches up weir logs 2
    matches 'false null' api api/v1 'pods?labelSelector=lsf.ibm.com/jobId=2' \
        '.items[0].spec | "\(.automountServiceAccountToken) \(.hostPID)"'
    weir cancel 2
    await_named long state EXIT
    matches up weir logs 2
    await_bindings ''
}

@test "a submitted Job's pod has its grace period, is ended at its deadline, and takes no signal" {
    advance_clock 0
    use_real_node
    use_cluster
    weir submit -o logs/out -f - <<'END'
apiVersion: batch/v1
kind: Job
metadata: {name: saver}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 600
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 77
      containers:
      - name: main
        image: busybox
        command: [sh, -c, 'trap "exit 42" TERM; echo up; while :; do sleep 1; done']
END
    await 90 matches up weir logs 1
    matches 77 api api/v1 'pods?labelSelector=lsf.ibm.com/jobId=1' \
        '.items[0].spec.terminationGracePeriodSeconds'
    run ! weir cancel -s USR1 1
    advance_clock 600
    await_named saver cause deadline
    await_named saver exit_code 42
    [[ $(<logs/out) == up ]]
}

@test "a manifest's variables reach its pod, and a failed init container's output comes once" {
    use_real_node
    use_cluster
    TOKEN=secret weir submit -o out -f - <<'END'
apiVersion: v1
kind: Pod
metadata: {name: early}
spec:
  restartPolicy: Never
  initContainers:
  - {name: first, image: busybox, command: [env], env: [{name: app.mode, value: fast}]}
  - {name: second, image: busybox, command: [sh, -c, 'echo once; exit 3']}
  containers: [{name: main, image: busybox, command: ['true'], env: [{name: OWN, value: mine}]}]
END
    await_named early exit_code 3
    matches null named early reason
    is "$(grep -cx once out)" 1
    grep -x app.mode=fast out
    run ! grep secret out
}

@test "a submitted job's pod asks for its devices, gets past the GPU taint, and outlasts bad luck" {
    node gpu 4 '' 'taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]' \
        'nvidia.com/gpu: 2, example.com/fpga: 4, ephemeral-storage: 10Gi' | create
    advance_clock 0
    use_cluster
    follow
    await 90 matches "*${SPACE}gpu*" weir hosts
    weir submit --image busybox -J plain true
    pod devices 'nvidia.com/gpu: 1, example.com/fpga: 2, ephemeral-storage: 1Gi' | weir submit -o /dev/null -f -
    await_bindings 'weir-*-2-0-1-*=gpu'
    matches '*does not tolerate*' weir why 1
    matches '2 1 1Gi' api api/v1 pods '.items[0].spec.containers[0].resources |
        "\(.limits["example.com/fpga"]) \(.limits["nvidia.com/gpu"]) \(.requests["ephemeral-storage"])"'

    # This node has no kubelet, so the test says what one would.
    set_status() { kubectl patch --subresource=status --type=merge -p "{\"status\": $1}" pods "$(bound_pods lsf.ibm.com/jobId=2)"; }
    set_status '{"phase": "Failed", "reason": "OutOfcpu", "message": "Pod was rejected"}'
    await_bindings 'weir-*-2-0-2-*=gpu'
    set_status '{"containerStatuses": [{"name": "job", "image": "busybox", "imageID": "", "ready": false,
        "restartCount": 0, "state": {"waiting": {"reason": "ImagePullBackOff", "message": "503"}}}]}'
    weir submit --image busybox --gpus 1 -o /dev/null true
    await 90 has_bound lsf.ibm.com/jobId=3 1
    matches RUN named devices state
    advance_clock 900
    await_named devices reason 'ImagePullBackOff: 503'
}

@test "a user's kuberc does not keep weir from deleting a pod" {
    node a 2 | create
    printf '%s\n' 'apiVersion: kubectl.config.k8s.io/v1beta1' 'kind: Preference' 'defaults:' \
        '- {command: delete, options: [{name: interactive, default: "true"}]}' >kuberc
    use_cluster '[cluster]' 'kick = no'
    pod doomed 'cpu: 1' | create
    dispatch_until matches doomed=a bindings
    weir cancel 1
    KUBERC=$PWD/kuberc dispatch_until matches '' bindings
}

@test "one pass makes and binds a job's pod, and one that a replaced dispatcher makes never runs" {
    node a 2 | create
    cat >kubectl-noting <<END
#!/bin/sh
case "\$*" in *--output=json*) tee "$PWD/made" | $AS_WEIR "\$@" ;; *) exec $AS_WEIR "\$@" ;; esac
END
    chmod +x kubectl-noting
    AS_WEIR=$PWD/kubectl-noting use_cluster '[cluster]' 'kick = no'
    weir dispatch
    weir submit --image busybox -o /dev/null true
    weir dispatch
    matches 'weir-*=a' bindings
    finish_pods Succeeded "$(bound_pods lsf.ibm.com/jobId=1)"
    dispatch_until matches '' bindings

    # This is the call that a machine makes when it wakes, if it froze just after its commit.
    create <made
    matches 'weir-*=-' bindings
    dispatch_until matches '' bindings
    is "$(weir jobs -a --json | jq -c 'map(.attempts)')" '[1]'
}
