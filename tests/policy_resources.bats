#!/usr/bin/env bats
# Where jobs go, and how many: requirements, load and limits on resources.

load policy

racks() {
    site 'a b c d' 4 '[hosts ha]' 'names = a' 'resources = bigmem rack=r1 scratch=100' \
        '[hosts hb]' 'names = b' 'resources = rack=r2 scratch=300' \
        '[hosts hc]' 'names = c' 'resources = rack=r2 scratch=200' \
        '[hosts hd]' 'names = d' 'resources = rack=r3 !gpu' "$@"
    scripted a b c d
}

# goes_to HOSTS OPTION...: on an idle site, as in "a 2 b 1".
goes_to() {
    local id
    # shellcheck disable=SC2016
    id=$(weir submit "${@:2}" sh -c 'echo $LSB_MCPU_HOSTS >$LSB_JOBID.hosts')
    weir dispatch
    await 30 test -s "$id.hosts"
    is "$(<"$id.hosts")" "$1"
    end "$id"
}

@test "select and order choose the host" {
    racks
    goes_to 'a 1' -R bigmem
    goes_to 'c 1' -R "select[rack=='r2' && scratch<250]"
    goes_to 'b 1' -R 'order[scratch]'
    goes_to 'a 1' -R 'order[-scratch]'
    goes_to 'c 1' -m 'c+1 others'
    goes_to 'd 1' -R 'select[gpu]'
    refuses 1 'could never start' submit -m d true
}

@test "span and same shape a job on several hosts" {
    racks
    goes_to 'a 4 b 2' -n 6
    goes_to 'a 2 b 2 c 1' -n 5 -R 'span[ptile=2]'
    goes_to 'a 3 b 3' -n 6 -R 'span[block=3]'
    goes_to 'a 1 b 1 c 1' -n 3 -R 'span[stripe]'
    goes_to 'b 4 c 2' -n 6 -R 'same[rack]'
    goes_to 'a 4 b 4 c 4' -n 2,20
    refuses 1 'could never start' submit -n 5 -R 'span[hosts=1]' true
    refuses 1 'could never start' submit -n 9 -R 'same[rack]' true
}

@test "a compound requirement places each term, and leaves a later one the host it needs" {
    racks
    goes_to 'a 1 b 2 c 2' -R "1*{select[bigmem]} + 4*{select[rack=='r2'] span[ptile=2]}"
    goes_to 'b 2 a 1' -R '2*{select[scratch>0]} + 1*{select[bigmem]}'
}

@test "an alternative is used when the first choice is not to be had" {
    racks '[resource old]' 'total = 1' '[resource new]' 'total = 1'
    job -n 4 -R '{select[bigmem]} || {select[gpu]}' -J 'j[1-3]'
    job -R 'rusage[new=1 || old=1]' -J 'j[1-3]'
    pass_gives 'RUN RUN PEND RUN RUN PEND'
    is "$(placements)" 'a d - b c -'
}

@test "rusage takes from a host's own resources, for each host or each task" {
    racks
    job -R 'rusage[scratch=150]' -m 'a b' -J 'j[1-3]'
    job -R 'rusage[scratch=100/task]' -n 2 -m c
    job -R 'rusage[scratch=1]' -m c
    pass_gives 'RUN RUN PEND RUN PEND'
    is "$(placements)" 'b b - c -'
    end '1[1]' 2
    pass_gives 'EXIT RUN RUN EXIT RUN'
}

@test "a pool is shared by all its hosts, and counted once for a job" {
    site 'a b c' 2 '[resource lic]' 'total = 3' '[resource near]' 'total = 1' 'hosts = c'
    job -n 2 -R 'rusage[lic=2] span[ptile=1]' -m 'a b'
    job -R 'rusage[lic=1]' -J 'j[1-2]' -m 'a b'
    job -R 'rusage[near=1]' -J 'j[1-2]'
    pass_gives 'RUN RUN PEND RUN PEND'
    is "$(job_field '3[1]' 'hosts[0]')" c
    refuses 1 'could never start' submit -R 'rusage[lic=4]' true
}

@test "a reservation lapses after its duration, and a follower wakes for that" {
    site a 8 '[resource lic]' 'total = 1' '[limit few]' 'resource = [lic,1]' \
        '[hosts ha]' 'names = a' 'resources = scratch=10' 'gpus = 1'
    job -R 'rusage[lic=1:duration=1h, scratch=10]'
    job -R 'rusage[lic=1]'
    job -R 'rusage[scratch=1]'
    pass_gives 'RUN PEND PEND'
    advance_clock 3000
    pass_gives 'RUN PEND PEND'
    [[ $(blimits -w) == *' 1/1'* ]]
    advance_clock 700
    [[ $(blimits -w) != *' 1/1'* ]]
    pass_gives 'RUN RUN PEND'

    # Its end gives back only what it still held.
    end 1
    job -R 'rusage[lic=1:duration=2s]' -J 'j[1-2]'
    pass_gives 'EXIT RUN RUN PEND PEND'
    end 2
    configure <<<$'[cluster]\nkick = yes'
    await 30 has_states 'EXIT EXIT RUN RUN RUN'

    run -0 weir submit -H -R 'rusage[ngpus_physical=1:duration=1]' true
    says 'no effect: ngpus_physical is reserved for the whole run'
    is "$(weir submit -H -R 'rusage[mem=1:duration=1]' true 2>&1)" 6
}

@test "a decaying reservation shrinks evenly, and frees memory only if the host has it" {
    site a 8 '[resource lic]' 'total = 4'
    scripted a
    report a mem=100
    job -R 'rusage[lic=4:mem=800:duration=4h:decay=1]'
    job -R 'rusage[lic=1]' -J 'j[1-3]'
    job -R 'rusage[mem=500]'
    pass_gives 'RUN PEND PEND PEND PEND'
    advance_clock 3000
    pass_gives 'RUN PEND PEND PEND PEND'
    advance_clock 4500
    pass_gives 'RUN RUN RUN PEND PEND'
    report a mem=1000
    settles_at 'RUN RUN RUN PEND RUN'
}

@test "a script's resources are selected and reserved as they change" {
    site 'a b' 4
    scripted a b
    report b disk=ssd space=10
    job -R "select[disk=='ssd'] rusage[space=8]" -J 'j[1-2]'
    pass_gives 'RUN PEND'
    report a disk=ssd space=10
    weir dispatch
    is "$(placements)" 'b a'
}

@test "a queue's hosts and requirement bind its jobs" {
    racks '[queue q]' 'hosts = all ~b' "res_req = select[scratch>0] order[scratch]"
    goes_to 'c 1'
    goes_to 'a 1' -R 'order[-scratch]'
    refuses 1 'could never start' submit -m b true
    refuses 1 'takes no exclusive' submit -x true
}

@test "an exclusive job waits for an empty host, and has it to itself" {
    site a 4
    job
    job -x
    job
    pass_gives 'RUN PEND PEND'
    end 1
    pass_gives 'EXIT RUN PEND'
    end 2
    pass_gives 'EXIT EXIT RUN'
}

@test "jobs spread over the hosts, the least loaded first" {
    site 'a b c' 4
    scripted a b c
    report a r15s=2.5
    report b r15s=0.5
    job -J 'j[1-5]'
    weir dispatch
    is "$(placements)" 'c b c b c'
}

@test "a load threshold holds jobs back, then suspends the lowest, and resumes it" {
    site a 4 '[hosts lab]' 'r1m = 0.8/2.5' 'io = 1/2'
    scripted a
    job -q idle && job
    pass_gives 'RUN RUN'
    await_going 1
    report a r1m=1
    job
    pass_gives 'RUN RUN PEND'
    reason_has 3 r1m
    report a r1m=3
    pass_gives 'SSUSP RUN PEND'
    await_stopped 1
    report a r1m=1
    pass_gives 'SSUSP RUN PEND'
    report a r1m=0.5
    pass_gives 'RUN RUN RUN'
    await_going 1
}

@test "a queue has thresholds and conditions of its own, and may end jobs for load" {
    site a 4 '[resource heat]' 'increasing = yes' '[queue plain]' \
        '[queue frail]' 'heat = 50/80' 'terminate_when = LOAD' \
        '[queue picky]' 'stop_cond = select[heat>90]' 'resume_cond = select[heat<20]'
    scripted a
    job -q plain && job -q frail && job -q picky
    pass_gives 'RUN RUN RUN'
    report a heat=85
    settles_at 'RUN EXIT RUN'
    is "$(job_field 2 cause)" load
    report a heat=95
    pass_gives 'RUN EXIT SSUSP'
    report a heat=30
    pass_gives 'RUN EXIT SSUSP'
    report a heat=10
    pass_gives 'RUN EXIT RUN'
}

@test "a queue limits its slots in all, for each user, each host and each processor" {
    site 'a b' 400 '[queue total]' 'qjob_limit = 3' '[queue user]' 'ujob_limit = 2' \
        '[queue host]' 'hjob_limit = 2' '[queue cpu]' 'pjob_limit = 1'
    local queue
    for queue in total user host; do job -q "$queue" -J 'j[1-5]'; done
    job -q cpu -n 1,800
    weir dispatch
    is "$(running_by queue)" "cpu=$(weir hosts --json | jq 'map(.cpus) | add') host=4 total=3 user=2"
    reason_has '1[4]' qjob_limit
    refuses 1 qjob_limit submit -q total -n 4 true
}

# allows COUNT [LINE...]: with these lines added, that many of the jobs run.
allows() {
    printf '%s\n' "${@:2}" | configure
    weir dispatch
    is "$(listed 'map(select(.state == "RUN")) | length')" "$1"
}

@test "a user is limited by default, by name, as a member, with a group and on a host" {
    local me
    me=$(id -un)
    site a 9 '[group eng]' "members = $me" '[group art]' 'members = somebody'
    job -J 'j[1-9]'
    allows 1 '[user default]' 'max_jobs = 1' '[user art]' 'max_jobs = 0'
    allows 2 '[user eng@]' 'max_jobs = 2'
    allows 3 '[user eng@]' 'max_jobs = 9' "[user $me]" 'max_jobs = 3'
    allows 4 "[user $me]" 'max_jobs = 9' '[user eng]' 'max_jobs = 4'
    allows 5 '[user eng]' 'max_jobs = 9' '[hosts lab]' 'ujob_limit = 5'
    allows 6 '[hosts lab]' 'ujob_limit = 9' '[limit l]' 'users = eng' 'slots = 6'
    allows 9 '[limit l]' "users = all ~$me"
}

@test "a limit is shared by its consumers, or given to each, and binds only jobs that match all" {
    site a 20 '[limit shared]' 'projects = p q' 'slots = 3' \
        '[limit each]' 'per_project = r s' 'queues = normal' 'jobs = 1'
    local project
    for project in p q r s; do job -P "$project" -J 'j[1-2]'; done
    job -P s -q idle -J 'j[1-2]'
    weir dispatch
    is "$(running_by project)" 'p=2 q=1 r=1 s=3'
}

@test "limits bind applications, job groups and queues, in memory and any resource too" {
    site a 20 '[application x]' '[application y]' '[resource lic]' 'total = 9' \
        '[limit app]' 'per_app = all' 'mem = 200M' \
        '[limit group]' 'job_groups = /g' 'resource = [lic,3]' \
        '[limit queue]' 'per_queue = idle' 'jobs = 1'
    job -P x -app x -M 100 -J 'j[1-3]'
    job -P y -app y -M 150 -J 'j[1-3]'
    job -P g -g /g/1 -R 'rusage[lic=2]' -J 'j[1-2]'
    job -P h -g /g/2 -R 'rusage[lic=1]' -J 'j[1-2]'
    job -P i -q idle -n 2 -J 'j[1-2]'
    weir dispatch
    is "$(running_by project)" 'g=1 h=1 i=2 x=2 y=1'
}

@test "limits bind hosts, together or each" {
    site 'a b c d' 4 '[limit pair]' 'hosts = a b' 'slots = 5' \
        '[limit half]' 'per_host = c d' 'mem = 50%'
    job -P pair -m 'a b' -n 2 -R 'span[ptile=1]' -J 'j[1-3]'
    job -P half -m 'c d' -M 200 -J 'j[1-6]'
    weir dispatch
    is "$(running_by project)" 'half=4 pair=4'
}

@test "a job group's limit covers the groups beneath it, and can be changed and removed" {
    site a 9
    weir group add --limit 2 /study
    job -g /study/one && job -g /study/two -J 'j[1-3]' && job -g /studying
    pass_gives 'RUN RUN PEND PEND RUN'
    is "$(weir group list --json | jq -c '.[0] | [.limit, .running, .pending]')" '[2,2,2]'
    weir group add --limit 3 /study
    pass_gives 'RUN RUN RUN PEND RUN'
    weir group remove /study
    weir cancel -g /study/one
    settles_at 'EXIT RUN RUN RUN RUN'
}

@test "a host's own resource is held for a planned job, as its slots are" {
    site a 8
    printf '%s\n' '[hosts lab]' 'resources = scratch=4' | configure
    job -R 'rusage[scratch=2]' -W 60
    job -R 'rusage[scratch=4]'
    job -R 'rusage[scratch=2]'
    pass_gives 'RUN PEND PEND'
    reason_has 3 'reserved for job 2'
    job -R 'rusage[scratch=2]' -W 30
    pass_gives 'RUN PEND PEND RUN'
}
