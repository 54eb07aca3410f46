#!/usr/bin/env bats
# A shared cluster is upgraded from the last release while its users' jobs run on ssh hosts.

load ../lab/services
load release

setup_file() {
    build_release
    site_up
}

setup() {
    [[ ${OLD:-} ]] || skip "needs the repository's history"
    begin_lab_test
}

# Every host of the lab runs this one file.
install_weir() {
    install -m 755 "$1/bin/weir" "$LAB/shared/bin/weir"
}

follow() {
    as_user weir weir dispatch --follow=300 &>>follower.log 3>&- 4>&- &
    disown
}

# gated USER NAME [OPTION...]: notes who ran it where in NAME.ran, and ends once there is a file `go`.
gated() {
    # shellcheck disable=SC2016 # for the job's shell
    as_user "$1" weir submit -J "$2" "${@:3}" sh -c \
        'echo "$(id -un) $(hostname)" >>"$0.ran"; until [ -e go ]; do sleep 0.2; done' "$2"
}

@test "running, pending, held, dependent and unread jobs all finish, once and as their owners" {
    install_weir "$OLD/build"
    weir admin init --shared weir --slots 0 >/dev/null
    printf '%s\n' '[hosts lab]' 'names = host[1-2]' 'slots = 1' "agent = sudo -n $LAB_AGENT" | configure
    follow
    gated alice one -m host1
    gated bob two -m host2
    await 60 ls one.ran two.ran
    gated alice waits -m host2
    gated bob follows -m host1 -w 'done(1)'
    gated alice held -m host1 -H
    as_user bob weir submit -J 'many[1-3]' true
    await 30 grep -q ' submit id=6 ' "$WEIR_SPOOL/journal/000001"
    weir admin pause
    await 30 grep -q ' paused=1' "$WEIR_SPOOL/journal/000001"
    # Not the nsenter around it, which stops itself and could do so again after being continued.
    signal_matching STOP 'weir dispatch --follow=300 '
    gated bob unread -m host2

    install_weir "$BUILD"
    signal_matching CONT '*weir dispatch --follow=300 '
    await 60 none_matching '*weir dispatch --follow=300 '
    follow
    await 60 grep -q 'format=2' "$WEIR_SPOOL/format"
    weir admin resume
    await 60 matches 'RUN RUN PEND PEND PSUSP PEND PEND PEND PEND' \
        lab run sh -c "weir jobs -u all --json | jq -r 'map(.state) | join(\" \")'"

    as_user alice weir release 5
    touch go
    as_user alice weir wait --timeout 90 1 3 5
    as_user bob weir wait --timeout 90 2 4 6 7
    is "$(cat {one,two,waits,follows,held,unread}.ran | xargs)" \
        'alice host1 bob host2 alice host2 bob host1 alice host1 bob host2'
    weir admin fsck
}
