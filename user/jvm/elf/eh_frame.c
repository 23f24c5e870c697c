/* The formats are those of the Linux Standard Base, "Exception Frames", and of DWARF 5, 6.4. */
#include "jvm/elf/eh_frame.h"

#include <string.h>

#include "jvm/arch/arch.h"

#define MAX_RECORD 8192
#define MAX_REMEMBERED 8

enum {
	DW_EH_PE_udata4 = 0x03,
	DW_EH_PE_sdata4 = 0x0b,
	DW_EH_PE_pcrel = 0x10,
	DW_EH_PE_datarel = 0x30
};

enum {
	DW_CFA_nop = 0x00,
	DW_CFA_advance_loc1 = 0x02,
	DW_CFA_advance_loc4 = 0x04,
	DW_CFA_offset_extended = 0x05,
	DW_CFA_restore_extended = 0x06,
	DW_CFA_undefined = 0x07,
	DW_CFA_same_value = 0x08,
	DW_CFA_register = 0x09,
	DW_CFA_remember_state = 0x0a,
	DW_CFA_restore_state = 0x0b,
	DW_CFA_def_cfa = 0x0c,
	DW_CFA_def_cfa_register = 0x0d,
	DW_CFA_def_cfa_offset = 0x0e,
	DW_CFA_def_cfa_expression = 0x0f,
	DW_CFA_expression = 0x10,
	DW_CFA_offset_extended_sf = 0x11,
	DW_CFA_val_expression = 0x16,
	DW_CFA_AARCH64_negate_ra_state = 0x2d,
	DW_CFA_GNU_args_size = 0x2e,
	/* These have an operand in their low six bits. */
	DW_CFA_advance_loc = 0x40,
	DW_CFA_offset = 0x80,
	DW_CFA_restore = 0xc0,
};

/* A CIE or an FDE, being read. Past its end it gives zeros and is marked damaged. */
struct record {
	uint64_t address;
	size_t size, at;
	bool is_damaged;
	uint8_t bytes[MAX_RECORD];
};

static uint64_t take(struct record *record, size_t size)
{
	uint64_t value = 0;

	if (size > record->size - record->at) {
		record->is_damaged = true;
		return 0;
	}
	memcpy(&value, record->bytes + record->at, MIN(size, sizeof(value)));
	record->at += size;
	return value;
}

static uint64_t take_leb128(struct record *record, bool is_signed)
{
	uint64_t value = 0, byte = 0x80;
	unsigned shift = 0;

	for (; (byte & 0x80) && shift < 64; shift += 7) {
		byte = take(record, 1);
		value |= (byte & 0x7f) << shift;
	}
	return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
}

static uint64_t take_unsigned(struct record *record)
{
	return take_leb128(record, false);
}

static uint64_t take_signed(struct record *record)
{
	return take_leb128(record, true);
}

static bool load_record(const struct elf_file *elf, uint64_t address, struct record *record)
{
	uint32_t length = 0;

	elf_file_read(elf, address, &length, sizeof(length));
	record->address = address + sizeof(length);
	record->size = length;
	record->at = 0;
	record->is_damaged = false;
	return length && length <= MAX_RECORD &&
	       elf_file_read(elf, record->address, record->bytes, length) == length;
}

/* .eh_frame_hdr lists the FDEs by address. Every linker writes it in this one encoding. */
static uint64_t find_fde(const struct elf_file *elf, uint64_t address)
{
	static const uint8_t encoding[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					   DW_EH_PE_datarel | DW_EH_PE_sdata4};
	uint64_t table = elf_file_segment(elf, PT_GNU_EH_FRAME), fde = 0;
	struct {
		uint8_t encoding[4];
		uint32_t eh_frame, count;
	} header;
	struct {
		int32_t start, fde;
	} entry;

	if (!table || elf_file_read(elf, table, &header, sizeof(header)) != sizeof(header) ||
	    memcmp(header.encoding, encoding, sizeof(encoding)) != 0)
		return 0;
	for (uint64_t low = 0, high = header.count; low < high;) {
		uint64_t middle = (low + high) / 2;

		if (elf_file_read(elf, table + sizeof(header) + middle * sizeof(entry), &entry,
				  sizeof(entry)) != sizeof(entry))
			return 0;
		if (table + entry.start <= address) {
			fde = table + entry.fde;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return fde;
}

/* Leaves `fde` at its augmentation. */
static bool open_fde(const struct elf_file *elf, uint64_t address, struct record *fde,
		     uint64_t *cie, struct eh_function *function)
{
	uint64_t found = find_fde(elf, address);

	if (!found || !load_record(elf, found, fde))
		return false;
	*cie = fde->address - take(fde, 4);
	function->start = fde->address + fde->at;
	function->start += (int32_t)take(fde, 4);
	function->end = function->start + take(fde, 4);
	return !fde->is_damaged && address >= function->start && address < function->end;
}

bool eh_frame_function(const struct elf_file *elf, uint64_t address, struct eh_function *function)
{
	struct record fde;
	uint64_t cie;

	return open_fde(elf, address, &fde, &cie, function);
}

struct machine {
	const struct arch *arch;
	uint64_t code_factor, data_factor, return_register;
	struct eh_row row, initial, remembered[MAX_REMEMBERED];
	size_t depth;
};

/* Leaves `cie` at its instructions. */
static bool open_cie(const struct elf_file *elf, uint64_t address, struct record *cie,
		     struct machine *machine)
{
	if (!load_record(elf, address, cie) || take(cie, 4) != 0 || take(cie, 1) != 1 ||
	    take(cie, 1) != 'z')
		return false;
	while (take(cie, 1))
		continue;
	machine->code_factor = take_unsigned(cie);
	machine->data_factor = take_signed(cie);
	machine->return_register = take(cie, 1);
	take(cie, take_unsigned(cie));
	return !cie->is_damaged;
}

static void set_base(struct machine *machine, uint64_t number)
{
	machine->row.base = number == machine->arch->dwarf_sp	? EH_SP
			    : number == machine->arch->dwarf_fp ? EH_FP
								: EH_UNKNOWN;
}

static void set_slot(struct machine *machine, uint64_t number, uint64_t factored)
{
	int64_t slot = (int64_t)(factored * machine->data_factor);

	if (number == machine->arch->dwarf_fp)
		machine->row.fp_slot = slot;
	else if (number == machine->return_register)
		machine->row.return_slot = slot;
}

static void restore_slot(struct machine *machine, uint64_t number)
{
	if (number == machine->arch->dwarf_fp)
		machine->row.fp_slot = machine->initial.fp_slot;
	else if (number == machine->return_register)
		machine->row.return_slot = machine->initial.return_slot;
}

static void lose_slot(struct machine *machine, uint64_t number)
{
	if (number == machine->arch->dwarf_fp || number == machine->return_register)
		machine->row.base = EH_UNKNOWN;
}

/* The instructions that name a register first. */
static bool run_register_rule(struct machine *machine, struct record *code, unsigned operation)
{
	uint64_t number = take_unsigned(code);

	switch (operation) {
	case DW_CFA_def_cfa:
		machine->row.offset = (int64_t)take_unsigned(code);
		/* fallthrough */
	case DW_CFA_def_cfa_register:
		set_base(machine, number);
		return true;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_slot(machine, number, take_leb128(code, operation != DW_CFA_offset_extended));
		return true;
	case DW_CFA_restore_extended:
		restore_slot(machine, number);
		return true;
	case DW_CFA_same_value:
		set_slot(machine, number, 0);
		return true;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		take(code, take_unsigned(code));
		break;
	case DW_CFA_register:
		take_unsigned(code);
		break;
	case DW_CFA_undefined:
		break;
	default:
		return false;
	}
	lose_slot(machine, number);
	return true;
}

static bool run_rule(struct machine *machine, struct record *code, unsigned operation)
{
	switch (operation) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* signatures are stripped from every address anyway */
		return true;
	case DW_CFA_GNU_args_size:
		take_unsigned(code);
		return true;
	case DW_CFA_def_cfa_offset:
		machine->row.offset = (int64_t)take_unsigned(code);
		return true;
	case DW_CFA_def_cfa_expression:
		take(code, take_unsigned(code));
		machine->row.base = EH_UNKNOWN;
		return true;
	case DW_CFA_remember_state:
		if (machine->depth == MAX_REMEMBERED)
			return false;
		machine->remembered[machine->depth++] = machine->row;
		return true;
	case DW_CFA_restore_state:
		if (!machine->depth)
			return false;
		machine->row = machine->remembered[--machine->depth];
		return true;
	default:
		return run_register_rule(machine, code, operation);
	}
}

/* Runs instructions up to one that advances, and returns by how much. 0 at the end. */
static uint64_t run_row(struct machine *machine, struct record *code)
{
	uint64_t advance = 0;

	while (!advance && code->at < code->size && !code->is_damaged) {
		unsigned operation = take(code, 1), operand = operation & 0x3f;

		if (operation - operand == DW_CFA_advance_loc)
			advance = operand;
		else if (operation - operand == DW_CFA_offset)
			set_slot(machine, operand, take_unsigned(code));
		else if (operation - operand == DW_CFA_restore)
			restore_slot(machine, operand);
		else if (operation >= DW_CFA_advance_loc1 && operation <= DW_CFA_advance_loc4)
			advance = take(code, 1 << (operation - DW_CFA_advance_loc1));
		else if (!run_rule(machine, code, operation))
			code->is_damaged = true;
	}
	return advance * machine->code_factor;
}

bool eh_frame_rows(const struct elf_file *elf, uint64_t address,
		   bool (*visit)(const struct eh_row *, void *context), void *context)
{
	struct machine machine = {.arch = arch_of(elf->machine)};
	struct eh_function function;
	struct record fde, cie;
	uint64_t cie_address;

	if (!machine.arch || !open_fde(elf, address, &fde, &cie_address, &function) ||
	    !open_cie(elf, cie_address, &cie, &machine) || run_row(&machine, &cie) ||
	    cie.is_damaged)
		return false;
	machine.initial = machine.row;
	take(&fde, take_unsigned(&fde));
	for (uint64_t at = function.start; at < function.end; at = machine.row.end) {
		uint64_t advance = run_row(&machine, &fde);

		if (fde.is_damaged || advance > function.end - at)
			return false;
		machine.row.start = at;
		machine.row.end = advance ? at + advance : function.end;
		if (visit(&machine.row, context))
			break;
	}
	return true;
}

static bool keep_if_holds(const struct eh_row *row, void *context)
{
	struct eh_row *wanted = context;

	if (wanted->start >= row->end)
		return false;
	*wanted = *row;
	return true;
}

bool eh_frame_row_at(const struct elf_file *elf, uint64_t address, struct eh_row *row)
{
	*row = (struct eh_row){.start = address};
	return eh_frame_rows(elf, address, keep_if_holds, row) && row->base != EH_UNKNOWN;
}
