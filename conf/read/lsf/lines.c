#include "conf/read/lsf/lines.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "core/base/bounds.h"
#include "core/base/files/file.h"
#include "core/model/language/time/time_condition.h"

/* An #if that has not met its #endif. */
struct branch {
    struct branch *outer;
    struct lsf_place opening;
    const char *otherwise; /* when no arm so far applies; NULL after #else */
};

struct reader {
    struct source *source;
    struct lsf_conf_lines *lines;
    struct lsf_place place;
    struct branch *branch;
    struct buf joined; /* a line that is being continued */
    struct lsf_place joined_place;
    struct error *err;
};

static int read_file(struct source *source, struct lsf_place start, struct lsf_conf_lines *lines,
                     struct error *err);

int lsf_blame(const struct lsf_place *place, struct error *err)
{
    return error_prefix(err, "%s:%" PRId64, place->file, place->line);
}

void lsf_note(struct source *source, const struct lsf_place *place, const char *format, ...)
{
    struct buf note = { 0 };
    buf_printf(&note, "%s:%" PRId64 ": ", place->file, place->line);
    va_list args;
    va_start(args, format);
    buf_vprintf(&note, format, args);
    va_end(args);
    words_add(&source->notes, &source->pool, pool_take(&source->pool, &note));
}

void lsf_note_unusable(struct source *source, const struct lsf_place *place, const char *outcome,
                       const char *why)
{
    lsf_note(source, place, "%s: %s", outcome, why);
    words_add(&source->unusable, &source->pool, *vec_last(&source->notes));
}

/* A "#" starts a comment, unless it is quoted or follows a backslash. */
static char *without_comment(char *text)
{
    const char *quoted_to = text;
    char *kept = text;
    char before = ' ';
    for (const char *at = text; *at && (*at != '#' || at < quoted_to); before = *at++) {
        bool opens = *at == '"' || (*at == '\'' && !isalnum((unsigned char)before));
        const char *close = opens && at >= quoted_to ? strchr(at + 1, *at) : NULL;
        if (close)
            quoted_to = close + 1;
        at += at >= quoted_to && *at == '\\' && at[1] == '#';
        *kept++ = *at;
    }
    *kept = '\0';
    return text_trim(text);
}

/* A cluster has one time zone, and which it is may not be known yet. */
static const char *without_zones(struct reader *reader, const char *text)
{
    struct buf kept = { 0 };
    for (bool in_window = false; *text;) {
        size_t length = in_window && isalpha((unsigned char)*text) ? strcspn(text, BLANKS ")") : 0;
        if (length && isblank((unsigned char)text[-1])) {
            lsf_note(reader->source, &reader->place,
                     "the zone %.*s has no effect: times are in the cluster's own zone",
                     (int)length, text);
            text += length;
            continue;
        }
        in_window = isdigit((unsigned char)*text) || (in_window && *text != ')');
        buf_add_char(&kept, *text++);
    }
    return pool_take(&reader->source->pool, &kept);
}

static int open_arm(struct reader *reader, const char *test)
{
    struct pool *pool = &reader->source->pool;
    struct branch *branch = reader->branch;
    const char *before = branch->otherwise;
    test = without_zones(reader, test);
    if (!time_condition_parse(test, pool, reader->err))
        return -1;

    const char *joint = *before ? " && " : "";
    reader->place.condition = strchr(test, '|') ? pool_printf(pool, "%s%s(%s)", before, joint, test)
                                                : pool_printf(pool, "%s%s%s", before, joint, test);
    branch->otherwise = pool_printf(pool, "%s%s!(%s)", before, joint, test);
    if (strlen(branch->otherwise) > MAX_NAME_BYTES)
        return error_set(reader->err, "the conditions here are longer than the limit of %d bytes",
                         MAX_NAME_BYTES);
    return 0;
}

static int read_if(struct reader *reader, char *rest)
{
    const char *outer = reader->place.condition;
    struct branch *branch = pool_alloc(&reader->source->pool, sizeof *branch);
    *branch = (struct branch){ .outer = reader->branch,
                               .opening = reader->place,
                               .otherwise = outer ? outer : "" };
    reader->branch = branch;
    return open_arm(reader, rest);
}

/* The #if that `word` belongs to; NULL on failure. */
static struct branch *branch_for(const struct reader *reader, const char *word, const char *stray)
{
    if (!reader->branch)
        error_set(reader->err, "#%s has no #if time(...) before it", word);
    else if (!reader->branch->otherwise && strcmp(word, "endif") != 0)
        error_set(reader->err, "#%s comes after #else", word);
    else if (*stray)
        error_set(reader->err, "'%.80s' does not belong after #%s", stray, word);
    else
        return reader->branch;
    return NULL;
}

static int read_elif(struct reader *reader, char *rest)
{
    return branch_for(reader, "elif", "") ? open_arm(reader, rest) : -1;
}

static int read_else(struct reader *reader, char *rest)
{
    struct branch *branch = branch_for(reader, "else", rest);
    if (!branch)
        return -1;
    reader->place.condition = branch->otherwise;
    branch->otherwise = NULL;
    return 0;
}

static int read_endif(struct reader *reader, char *rest)
{
    const struct branch *branch = branch_for(reader, "endif", rest);
    if (!branch)
        return -1;
    reader->place.condition = branch->opening.condition;
    reader->branch = branch->outer;
    return 0;
}

static int read_include(struct reader *reader, char *rest)
{
    struct source *source = reader->source;
    struct words words = { 0 };
    if (text_refuse_pasted(rest, reader->err) < 0 ||
        words_split_quoted(&words, &source->pool, rest, reader->err) < 0)
        return -1;
    if (words.count != 1 || !*words.items[0])
        return error_set(reader->err, "#INCLUDE takes one path, in quotes");

    struct lsf_place start = { .condition = reader->place.condition };
    start.file =
        path_join(&source->pool, path_parent(&source->pool, reader->place.file), words.items[0]);
    if (source->depth >= MAX_NESTING)
        return error_set(reader->err, "%s is included %d deep: does it include itself?", start.file,
                         MAX_NESTING);

    source->depth++;
    int result = read_file(source, start, reader->lines, reader->err);
    source->depth--;
    return result;
}

/* "#if you change this..." and "#include more hosts" are comments. */
static bool is_test(const struct reader *reader, const char *rest)
{
    rest += strspn(rest, BLANKS "!(");
    return !strncasecmp(rest, "time", 4) && *text_skip_blanks(rest + 4) == '(';
}

static bool is_arm(const struct reader *reader, const char *rest)
{
    return reader->branch || !*rest || is_test(reader, rest);
}

static bool is_path(const struct reader *reader, const char *rest)
{
    bool one_word = !strpbrk(rest, BLANKS);
    return *rest && (strchr("\"'", *rest) || !isascii((unsigned char)*rest) ||
                     (one_word && strpbrk(rest, "./")));
}

static int read_directive(struct reader *reader, char *text)
{
    static const struct {
        const char *word;
        bool (*applies)(const struct reader *reader, const char *rest);
        int (*read)(struct reader *reader, char *rest);
    } directives[] = {
        { "if", is_test, read_if },           { "elif", is_arm, read_elif },
        { "else", is_arm, read_else },        { "endif", is_arm, read_endif },
        { "include", is_path, read_include },
    };

    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        size_t length = strlen(directives[i].word);
        if (strncasecmp(text, directives[i].word, length) != 0 ||
            isalnum((unsigned char)text[length]) || text[length] == '_')
            continue;
        char *rest = without_comment(text + length);
        if (!directives[i].applies(reader, rest))
            return text_after(rest, "\u00a0") ? text_refuse_typography(rest, reader->err) : 0;
        if (reader->joined.length)
            return error_set(reader->err, "#%s stands within a continued line", directives[i].word);
        return directives[i].read(reader, rest);
    }
    return 0;
}

static void end_line(struct reader *reader)
{
    struct pool *pool = &reader->source->pool;
    if (reader->joined.length) {
        char *text = text_trim(pool_take(pool, &reader->joined));
        pool_push(pool, reader->lines,
                  (struct lsf_conf_line){ .text = text, .place = reader->joined_place });
    }
}

static int read_line(struct reader *reader, char *text)
{
    if (reader->joined.length + strlen(text) > MAX_LINE_BYTES)
        return error_set(reader->err, "the line is longer than the limit of %s",
                         label_memory(MAX_LINE_BYTES).text);

    text = text_trim(text);
    if (*text == '#')
        return read_directive(reader, text + 1);

    text = without_comment(text);
    size_t length = strlen(text);
    bool continues = length && text[length - 1] == '\\';
    text[length - continues] = '\0';
    if (!reader->joined.length)
        reader->joined_place = reader->place;
    buf_separate(&reader->joined, " ");
    buf_add_text(&reader->joined, text_trim(text));
    if (!continues)
        end_line(reader);
    return 0;
}

static int read_text(struct reader *reader, char *rest)
{
    for (char *line; (line = text_next_line(&rest));) {
        reader->place.line++;
        if (read_line(reader, line) < 0)
            return lsf_blame(&reader->place, reader->err);
    }

    end_line(reader);
    if (!reader->branch)
        return 0;
    error_set(reader->err, "this #if has no #endif");
    return lsf_blame(&reader->branch->opening, reader->err);
}

static int read_file(struct source *source, struct lsf_place start, struct lsf_conf_lines *lines,
                     struct error *err)
{
    struct reader reader = { .source = source, .lines = lines, .place = start, .err = err };
    char *text = source_load_text(source, start.file, err);
    int result = text ? read_text(&reader, text) : -1;
    buf_free(&reader.joined);
    return result;
}

int lsf_read_lines(struct source *source, const char *path, struct lsf_conf_lines *lines,
                   struct error *err)
{
    return read_file(source, (struct lsf_place){ .file = path }, lines, err);
}
