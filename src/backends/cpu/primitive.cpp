#include "backends/cpu/primitive.hpp"

#include "backends/cpu/shared_primitive.hpp"

namespace tbench::cpu {

dnnl::primitive_attr arena_attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

bool is_reference(std::string_view kernel_name) { return kernel_name.starts_with("ref"); }

Binder primitive_binder(const dnnl::primitive_desc_base& descriptor, Arguments arguments) {
  auto shared = share_primitive(descriptor);
  return [shared, arguments = std::move(arguments)](const Addresses& addresses) -> Kernel {
    std::vector<dnnl::memory> memories;
    std::vector<dnnl_exec_arg_t> list;
    for (const auto& [role, buffer] : arguments) {
      // A descriptor has no layout for a scale.
      const bool is_scale = role == (DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC);
      memories.emplace_back(is_scale ? buffer.layout : shared->descriptor().query_md(dnnl::query::exec_arg_md, role),
                            engine(), addresses.of(buffer));
      list.push_back({role, memories.back().get()});
    }
    // The C call, because the C++ one allocates its list of arguments each time.
    return [primitive = shared->primitive(), queue = stream().get(), memories, list] {
      dnnl::error::wrap_c_api(dnnl_primitive_execute(primitive.get(), queue, list.size(), list.data()),
                              "a oneDNN kernel failed");
    };
  };
}

}  // namespace tbench::cpu
