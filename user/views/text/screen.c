#include "views/text/screen.h"

#include "views/text/diagnosis.h"
#include "views/text/text.h"

#define REVERSE "\033[7m"
#define PLAIN "\033[0m"
#define HANGING_INDENT 12
#define TABLE_KEYS "Up, Down: choose   Enter: its diagnosis   q: quit"
#define DIAGNOSIS_KEYS "Up, Down: scroll   Enter: back   q: quit"

struct canvas {
	struct text *out;
	struct screen_size size;
	int row; /* the next to be drawn, from 0 */
};

/* -1 if it is not there. */
static int selected_place(const struct screen *screen, const struct standings *standings)
{
	for (size_t i = 0; i < standings->count; i++)
		if (standings->jvms[i]->info->id == screen->selected)
			return (int)i;
	return -1;
}

void screen_press(struct screen *screen, enum key key, const struct standings *standings)
{
	int place = MAX(selected_place(screen, standings), 0);
	int step = (key == KEY_DOWN) - (key == KEY_UP);

	if (!standings->count)
		return;
	if (screen->shows_diagnosis && step) {
		screen->scrolled += step;
	} else if (screen->shows_diagnosis) {
		screen->shows_diagnosis = key != KEY_OPEN && key != KEY_BACK;
	} else if (step || key == KEY_OPEN) {
		place = MIN(MAX(place + step, 0), (int)standings->count - 1);
		*screen =
			(struct screen){screen->colour, standings->jvms[place]->info->id, !step, 0};
	}
}

/* Where the line ends, or its first `width` characters do. */
static const char *skip_characters(const char *line, int width)
{
	for (; *line && *line != '\n' && width > 0; width--)
		utf8_next(&line);
	return line;
}

static const char *next_line(const char *line)
{
	line = strchrnul(line, '\n');
	return line + (*line == '\n');
}

static void draw_line(struct canvas *canvas, const char *style, const char *line)
{
	if (canvas->row >= canvas->size.rows)
		return;
	text_addf(canvas->out, "\033[%d;1H\033[K%s%.*s" PLAIN, ++canvas->row, style,
		  (int)(skip_characters(line, canvas->size.columns) - line), line);
}

static void add_wrapped(struct text *out, const char *line, int width)
{
	int hanging = (*line == ' ' || strspn(line, "0123456789")) && width > 3 * HANGING_INDENT
			      ? HANGING_INDENT
			      : 0;

	for (int indent = 0;; indent = hanging) {
		const char *end = skip_characters(line, width - indent);
		bool fits = !*end || *end == '\n';
		const char *space = fits ? NULL : memrchr(line, ' ', (size_t)(end - line) + 1);

		if (space && space > line + strspn(line, " "))
			end = space;
		text_addf(out, "%*s%.*s\n", indent, "", (int)(end - line), line);
		if (fits)
			return;
		line = end + (*end == ' ');
	}
}

static void draw_diagnosis(struct canvas *canvas, struct screen *screen,
			   const struct diagnosis *diagnosis, int rows)
{
	struct text whole = {0}, wrapped = {0};
	int count = 0, index = 0;

	text_diagnosis(&whole, diagnosis, false);
	for (const char *line = text_str(&whole); *line; line = next_line(line))
		add_wrapped(&wrapped, line, canvas->size.columns);
	for (const char *line = text_str(&wrapped); *line; line = next_line(line))
		count++;
	screen->scrolled = MAX(MIN(screen->scrolled, count - rows), 0);
	for (const char *line = text_str(&wrapped); *line; line = next_line(line), index++)
		if (index >= screen->scrolled && index < screen->scrolled + rows)
			draw_line(canvas, "", line);
	text_free(&whole);
	text_free(&wrapped);
}

static void draw_table(struct canvas *canvas, const struct screen *screen,
		       const struct standings *standings, int rows)
{
	int place = MAX(selected_place(screen, standings), 0);
	int first = MAX(place - (rows - 2), 0);
	struct text table = {0}, strong = {0}, alarm = {0};

	text_style(&strong, STYLE_STRONG, screen->colour);
	text_style(&alarm, STYLE_ALARM, screen->colour);
	text_jvm_table(&table, standings->jvms, standings->count, canvas->size.columns, false);

	const char *line = text_str(&table);

	draw_line(canvas, text_str(&strong), line);
	for (int i = 0; *(line = next_line(line)) && i < first + rows - 1; i++) {
		bool is_stuck = standings->jvms[i]->diagnosis.state == HEALTH_STUCK;

		if (i >= first)
			draw_line(canvas,
				  i == place ? REVERSE
				  : is_stuck ? text_str(&alarm)
					     : "",
				  line);
	}
	text_free(&table);
	text_free(&strong);
	text_free(&alarm);
}

void screen_draw(struct text *out, struct screen *screen, const struct standings *standings,
		 struct screen_size size)
{
	struct canvas canvas = {out, size, 0};
	int place = selected_place(screen, standings);
	int footer = *standings->message ? 2 : 1;
	int rows = MAX(size.rows - 1 - footer, 2);

	screen->shows_diagnosis &= place >= 0;
	draw_line(&canvas, "", standings->title);
	if (screen->shows_diagnosis)
		draw_diagnosis(&canvas, screen, &standings->jvms[place]->diagnosis, rows);
	else
		draw_table(&canvas, screen, standings, rows);
	while (canvas.row < size.rows - footer)
		draw_line(&canvas, "", "");
	if (*standings->message)
		draw_line(&canvas, "", standings->message);
	draw_line(&canvas, "", screen->shows_diagnosis ? DIAGNOSIS_KEYS : TABLE_KEYS);
}
