#include "core/request/script.h"

#include <ctype.h>
#include <string.h>

/* The options of a directive; NULL if the line is something else. As in LSF, any line may be one.
 */
static const char *directive_of(const char *line)
{
    const char *mark = text_after(text_skip_blanks(line), "#");
    const char *word = mark ? text_skip_blanks(mark) : NULL;
    const char *rest = word ? text_after(word, "BSUB") : NULL;
    if (!rest || isalnum((unsigned char)*rest))
        return NULL;
    /* "# BSUB options follow" is prose. */
    return word != mark && *text_skip_blanks(rest) != '-' ? NULL : rest;
}

/* A line that was meant as a directive, and would pass for something else. */
static int refuse_near_miss(const char *line, struct error *err)
{
    line = text_skip_blanks(line);
    if (!isascii(*line) && strstr(line, "#BSUB"))
        return text_refuse_typography(line, err);
    if (strncasecmp(line, "#BSUB", 5) != 0 || *text_skip_blanks(line + 5) != '-')
        return 0;
    return error_set(err, "write #BSUB in capitals, or ##BSUB to leave the line out");
}

static int read_directive(struct job_draft *draft, const char *options, struct pool *pool,
                          struct error *err)
{
    const struct option_set sets[] = { { job_options, draft },       { payload_options, draft },
                                       { launch_options, draft },    { unsupported_options, draft },
                                       { bsub_stage_option, draft }, { 0 } };
    struct words words = { 0 };
    struct words stray = { 0 };
    if (words_split_quoted(&words, pool, options, err) < 0)
        return -1;
    for (size_t i = 0; i < words.count; i++)
        if (text_refuse_typography(words.items[i], err) < 0)
            return -1;
    bool was_lsf = draft->as_lsf;
    draft->as_lsf = true;
    int result = options_parse(sets, &words, OPERANDS_ANYWHERE, &stray, pool, err);
    draft->as_lsf = was_lsf;
    if (result < 0)
        return -1;
    if (stray.count)
        return error_set(err,
                         "'%.80s' belongs to no option; quote a value that holds blanks, or "
                         "start a comment with #",
                         stray.items[0]);
    return 0;
}

/* Joins the lines that a final backslash continues, with or without a #BSUB of their own. */
static const char *join_continued(const char *options, char **rest, size_t *number,
                                  struct pool *pool)
{
    struct buf joined = { 0 };
    while (options) {
        const char *part = text_trim(pool_text(pool, options));
        bool continued = *part && part[strlen(part) - 1] == '\\';
        buf_printf(&joined, " %.*s", (int)strlen(part) - continued, part);
        const char *line = continued ? text_next_line(rest) : NULL;
        *number += line != NULL;
        options = line && directive_of(line) ? directive_of(line) : line;
    }
    return pool_take(pool, &joined);
}

/* A manifest or a submit file would otherwise run as shell commands. */
static int refuse_other_formats(const char *line, const char *script, struct error *err)
{
    if (text_after(line, "#SBATCH") || text_after(line, "#PBS "))
        return error_set(err, "weir reads #BSUB lines, and would not honour this %.*s one",
                         (int)strcspn(line, BLANKS), line);
    if (text_after(script, "#!"))
        return 0;
    const char *word = text_skip_blanks(line);
    if (text_after(line, "apiVersion:") || text_after(word, "\"apiVersion\""))
        return error_set(err, "this is a Kubernetes manifest, which `weir submit -f` takes");
    if ((!strncasecmp(word, "executable", 10) && isblank((unsigned char)word[10])) ||
        (!strncasecmp(word, "queue", 5) && (!word[5] || word[5] == ' ')))
        return error_set(err, "this is an HTCondor submit file, which `weir submit -f` takes");
    return 0;
}

int script_read(struct job_draft *draft, const char *name, struct buf *text, struct pool *pool,
                struct error *err)
{
    if (text_normalize(text, err) < 0)
        return error_prefix(err, "%s", name);
    if (!*text_skip_blanks(buf_text(text)))
        return error_set(err, "%s: the script is empty", name);
    /* A pasted script often has a blank line or an indent before its #! line. */
    const char *start = text_skip_blanks(text->data);
    const char *script = draft->payload.script =
        pool_text(pool, text_after(start, "#!") ? start : text->data);
    bool has_directives = strstr(script, "#BSUB") != NULL;
    char *rest = text->data;
    size_t number = 0;
    for (const char *line = NULL; (line = text_next_line(&rest));) {
        size_t first = ++number;
        const char *options = directive_of(line);
        int result = 0;
        if (options)
            result =
                read_directive(draft, join_continued(options, &rest, &number, pool), pool, err);
        else if (!(result = refuse_near_miss(line, err)) && !has_directives)
            result = refuse_other_formats(line, script, err);
        if (result < 0)
            return error_prefix(err, "%s:%zu", name, first);
    }
    return 0;
}
