#include "model/formats/ctf/decoder.h"

#include "model/formats/ctf/message.h"

#include <babeltrace2/babeltrace.h>
#include <fmt/core.h>

#include <set>

namespace tracefin::ctf {
namespace {

using FieldKind = Message::Field::Kind;

bool isOfClass(const bt_field* field, bt_field_class_type type)
{
    return bt_field_class_type_is(bt_field_get_class_type(field), type) != 0;
}

uint64_t integerOf(const bt_field* field)
{
    return isOfClass(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)
               ? static_cast<uint64_t>(bt_field_integer_signed_get_value(field))
               : bt_field_integer_unsigned_get_value(field);
}

Timestamp timeOf(const bt_clock_snapshot* snapshot)
{
    int64_t time = 0;
    return bt_clock_snapshot_get_ns_from_origin(snapshot, &time) == 0 ? timestamp(time) : kMaxTime;
}

/// The library's account of what went wrong, from the part of it that noticed first.
std::string lastError()
{
    const bt_error* const error = bt_current_thread_take_error();
    if (!error || bt_error_get_cause_count(error) == 0)
        return "libbabeltrace2 gives no reason";
    const std::string_view text = bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0));
    // What follows the colon is addresses in memory.
    return std::string(text.substr(0, text.find(": ")));
}

class Sink {
public:
    explicit Sink(const std::function<void(std::string_view)>& send) : m_send(send) {}

    static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator* iterator,
                                                                      void* sink)
    {
        bt_message_array_const messages = nullptr;
        uint64_t count = 0;
        const auto status = bt_message_iterator_next(iterator, &messages, &count);
        for (uint64_t index = 0; status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK && index < count; ++index) {
            static_cast<Sink*>(sink)->take(messages[index]);
            bt_message_put_ref(messages[index]);
        }
        return static_cast<bt_graph_simple_sink_component_consume_func_status>(status);
    }

    void tell(Message::Kind kind, std::string_view name = {})
    {
        m_out.begin(kind, name);
        m_out.end();
        m_send(std::exchange(m_out.bytes, {}));
    }

private:
    void take(const bt_message* message)
    {
        constexpr size_t kBatch = 32 << 10;
        switch (bt_message_get_type(message)) {
        case BT_MESSAGE_TYPE_EVENT:
            takeEvent(message);
            break;
        case BT_MESSAGE_TYPE_STREAM_BEGINNING:
            takeEnvironment(
                bt_stream_borrow_trace_const(bt_message_stream_beginning_borrow_stream_const(message)));
            break;
        case BT_MESSAGE_TYPE_PACKET_BEGINNING:
            takePacket(bt_message_packet_beginning_borrow_packet_const(message));
            break;
        case BT_MESSAGE_TYPE_DISCARDED_EVENTS: {
            uint64_t count = 0;
            bt_message_discarded_events_get_count(message, &count);
            m_streams[bt_message_discarded_events_borrow_stream_const(message)].nextLoss = count;
            break;
        }
        case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
            m_streams[bt_message_discarded_packets_borrow_stream_const(message)].lostPackets = true;
            break;
        case BT_MESSAGE_TYPE_PACKET_END:
            endPacket(
                m_streams[bt_packet_borrow_stream_const(bt_message_packet_end_borrow_packet_const(message))]);
            break;
        case BT_MESSAGE_TYPE_STREAM_END:
            m_streams.erase(bt_message_stream_end_borrow_stream_const(message));
            break;
        default:
            break;
        }
        if (m_out.bytes.size() >= kBatch)
            m_send(std::exchange(m_out.bytes, {}));
    }

    struct Stream {
        int64_t cpu = -1;
        /// Announced before a packet: how many events were discarded by its end. 0 if that is not known.
        std::optional<uint64_t> nextLoss;
        bool lostPackets = false;
    };

    void takePacket(const bt_packet* packet)
    {
        Stream& stream = m_streams[bt_packet_borrow_stream_const(packet)];
        const bt_field* const context = bt_packet_borrow_context_field_const(packet);
        const bt_field* const cpu =
            context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id") : nullptr;
        if (cpu && isOfClass(cpu, BT_FIELD_CLASS_TYPE_INTEGER))
            stream.cpu = static_cast<int64_t>(integerOf(cpu));
        if (std::exchange(stream.lostPackets, false))
            tellLoss(stream, 0);
    }

    /// LTTng discards events while all its buffers are full, which is after the last event that fitted.
    void endPacket(Stream& stream)
    {
        if (const auto count = std::exchange(stream.nextLoss, std::nullopt))
            tellLoss(stream, *count);
    }

    void tellLoss(const Stream& stream, uint64_t count)
    {
        m_out.begin(Message::Kind::Loss, {}, {}, stream.cpu);
        if (count > 0)
            m_out.put({.number = count});
        m_out.end();
    }

    void takeEnvironment(const bt_trace* trace)
    {
        if (!m_traces.insert(trace).second)
            return;
        m_out.begin(Message::Kind::Environment);
        for (uint64_t index = 0; index < bt_trace_get_environment_entry_count(trace); ++index) {
            const char* name = nullptr;
            const bt_value* value = nullptr;
            bt_trace_borrow_environment_entry_by_index_const(trace, index, &name, &value);
            const std::string text = bt_value_is_string(value)
                                         ? bt_value_string_get(value)
                                         : std::to_string(bt_value_integer_signed_get(value));
            m_out.put({.name = name, .kind = FieldKind::Text, .text = text});
        }
        m_out.end();
    }

    void takeEvent(const bt_message* message)
    {
        const bt_event* const event = bt_message_event_borrow_event_const(message);
        const char* const name = bt_event_class_get_name(bt_event_borrow_class_const(event));
        const bool hasTime =
            bt_message_event_borrow_stream_class_default_clock_class_const(message) != nullptr;
        m_out.begin(Message::Kind::Event, name && *name ? name : "event",
                    hasTime ? timeOf(bt_message_event_borrow_default_clock_snapshot_const(message))
                            : Timestamp(),
                    m_streams[bt_event_borrow_stream_const(event)].cpu);
        put({}, bt_event_borrow_payload_field_const(event));
        put({.isContext = true}, bt_event_borrow_common_context_field_const(event));
        put({.isContext = true}, bt_event_borrow_specific_context_field_const(event));
        m_out.end();
    }

    /// `own` has the name. What is nested becomes "outer.inner" and "list.0".
    void put(Message::Field own, const bt_field* field)
    {
        if (!field)
            return;
        if (isOfClass(field, BT_FIELD_CLASS_TYPE_INTEGER)) {
            own.number = integerOf(field);
            own.kind =
                bt_field_class_integer_get_preferred_display_base(bt_field_borrow_class_const(field)) ==
                        BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL
                    ? FieldKind::Address
                : own.integer() >= 0 || isOfClass(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)
                    ? FieldKind::Signed
                    : FieldKind::Unsigned;
        } else if (isOfClass(field, BT_FIELD_CLASS_TYPE_STRING)) {
            own.kind = FieldKind::Text;
            own.text = bt_field_string_get_value(field);
        } else if (isOfClass(field, BT_FIELD_CLASS_TYPE_REAL)) {
            own.kind = FieldKind::Real;
            own.number = std::bit_cast<uint64_t>(isOfClass(field, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL)
                                                     ? double{bt_field_real_single_precision_get_value(field)}
                                                     : bt_field_real_double_precision_get_value(field));
        } else {
            return putCompound(own, field);
        }
        m_out.put(own);
    }

    void putMember(const Message::Field& outer, std::string_view name, const bt_field* field)
    {
        const std::string whole = outer.name.empty() ? "" : fmt::format("{}.{}", outer.name, name);
        put({.name = whole.empty() ? name : whole, .isContext = outer.isContext}, field);
    }

    void putCompound(const Message::Field& own, const bt_field* field)
    {
        const bt_field_class* const type = bt_field_borrow_class_const(field);
        if (isOfClass(field, BT_FIELD_CLASS_TYPE_VARIANT)) {
            put(own, bt_field_variant_borrow_selected_option_field_const(field));
        } else if (isOfClass(field, BT_FIELD_CLASS_TYPE_ARRAY)) {
            putArray(own, field, bt_field_class_array_borrow_element_field_class_const(type));
        } else if (isOfClass(field, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
            for (uint64_t index = 0; index < bt_field_class_structure_get_member_count(type); ++index) {
                const std::string_view name = bt_field_class_structure_member_get_name(
                    bt_field_class_structure_borrow_member_by_index_const(type, index));
                // LTTng puts such a field before each sequence.
                if (!name.starts_with('_') || !name.ends_with("_length"))
                    putMember(own, name, bt_field_structure_borrow_member_field_by_index_const(field, index));
            }
        }
    }

    void putArray(Message::Field own, const bt_field* field, const bt_field_class* element)
    {
        constexpr uint64_t kMostNamedElements = 32;
        const uint64_t length = bt_field_array_get_length(field);
        const auto at = [&](uint64_t index) {
            return bt_field_array_borrow_element_field_by_index_const(field, index);
        };
        if (!bt_field_class_type_is(bt_field_class_get_type(element), BT_FIELD_CLASS_TYPE_INTEGER)) {
            for (uint64_t index = 0; index < std::min(length, kMostNamedElements); ++index)
                putMember(own, std::to_string(index), at(index));
            return;
        }
        const bool isBytes = bt_field_class_integer_get_field_value_range(element) <= 8;
        std::string bytes;
        for (uint64_t index = 0; index < length; ++index) {
            const uint64_t number = integerOf(at(index));
            bytes.append(reinterpret_cast<const char*>(&number), isBytes ? 1 : sizeof number);
        }
        own.kind = isBytes ? FieldKind::Bytes : FieldKind::Words;
        own.text = bytes;
        m_out.put(own);
    }

    const std::function<void(std::string_view)>& m_send;
    MessageWriter m_out;
    std::unordered_map<const bt_stream*, Stream> m_streams;
    std::set<const bt_trace*> m_traces;
};

/// Only the library's own, never one from the user's folders.
const bt_plugin* systemPlugin(const char* name)
{
    const bt_plugin* plugin = nullptr;
    bt_plugin_find(name, BT_FALSE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);
    return plugin;
}

/// Null if the trace's metadata cannot be read.
const bt_component_source* addSource(bt_graph* graph, const bt_plugin* plugin, const std::string& folder)
{
    bt_value* const parameters = bt_value_map_create();
    bt_value* inputs = nullptr;
    bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs);
    bt_value_array_append_string_element(inputs, folder.c_str());
    const bt_component_source* source = nullptr;
    bt_graph_add_source_component(graph, bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs"),
                                  folder.c_str(), parameters, BT_LOGGING_LEVEL_NONE, &source);
    return source;
}

} // namespace

void decode(const std::vector<std::string>& folders, const std::function<void(std::string_view)>& send)
{
    Sink sink(send);
    const bt_plugin* const reader = systemPlugin("ctf");
    const bt_plugin* const utilities = systemPlugin("utils");
    if (!reader || !utilities)
        return sink.tell(Message::Kind::Error, "the plugins of libbabeltrace2 are not installed");

    bt_graph* const graph = bt_graph_create(0);
    const bt_component_filter* muxer = nullptr;
    bt_graph_add_filter_component(graph,
                                  bt_plugin_borrow_filter_component_class_by_name_const(utilities, "muxer"),
                                  "muxer", nullptr, BT_LOGGING_LEVEL_NONE, &muxer);
    uint64_t connected = 0;
    for (const std::string& folder : folders) {
        const bt_component_source* const source = addSource(graph, reader, folder);
        if (!source)
            return sink.tell(Message::Kind::Error, lastError());
        for (uint64_t port = 0; port < bt_component_source_get_output_port_count(source); ++port)
            bt_graph_connect_ports(graph, bt_component_source_borrow_output_port_by_index_const(source, port),
                                   bt_component_filter_borrow_input_port_by_index_const(muxer, connected++),
                                   nullptr);
    }
    const bt_component_sink* end = nullptr;
    bt_graph_add_simple_sink_component(graph, "sink", nullptr, Sink::consume, nullptr, &sink, &end);
    bt_graph_connect_ports(graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
                           bt_component_sink_borrow_input_port_by_index_const(end, 0), nullptr);
    bt_graph_run(graph) == BT_GRAPH_RUN_STATUS_OK ? sink.tell(Message::Kind::End)
                                                  : sink.tell(Message::Kind::Error, lastError());
}

} // namespace tracefin::ctf
