// Usage: LD_LIBRARY_PATH=PREFIX/lib dotnet Saxpy.dll [DEVICE]
//
// Compiles a generic kernel for float and launches it, through the C API.
using System;
using System.Runtime.InteropServices;
using System.Text;

const string Source = """
    kern.kernel @saxpy[%i](%a, %x, %y) {
      %xi = kern.load %x[%i]
      %yi = kern.load %y[%i]
      %scaled = kern.mul %a, %xi
      %sum = kern.add %scaled, %yi
      kern.store %sum, %y[%i]
      kern.return
    }
    """;

try
{
    Kern.Check(Kern.kern_device_find(args.Length > 0 ? args[0] : "", out nint device));
    Kern.Check(Kern.kern_device_default_stream(device, out nint stream));
    nint module = Kern.Compile(device, Source, ("kernel", "saxpy"), ("argument", "f32"),
        ("argument", "!kern.view<?xf32>"), ("argument", "!kern.view<?xf32>"));

    float[] x = [0, 1, 2, 3], y = [1, 1, 1, 1];
    long length = x.Length;
    nuint bytes = (nuint)(length * sizeof(float));
    Kern.Check(Kern.kern_buffer_create(device, 2 * bytes, out nint buffer));
    nint onX = Kern.kern_buffer_address(buffer), onY = onX + (nint)bytes;
    Kern.Check(Kern.kern_copy_to_device(stream, onX, x, bytes));
    Kern.Check(Kern.kern_copy_to_device(stream, onY, y, bytes));
    unsafe
    {
        Argument[] arguments = [Argument.Float(2.5), Argument.Floats(onX, &length), Argument.Floats(onY, &length)];
        Kern.Check(Kern.kern_launch(stream, module, 0, [length], 1, arguments, (nuint)arguments.Length));
    }
    Kern.Check(Kern.kern_copy_to_host(stream, y, onY, bytes));
    Console.WriteLine(string.Join(' ', y));

    Kern.kern_buffer_destroy(buffer);
    Kern.kern_module_destroy(module);
    return 0;
}
catch (InvalidOperationException error)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}

// kern_view
unsafe struct View
{
    public nint Address;
    public long* Extents, Strides;
    public nuint Rank, ElementSize;
    public int Scalar;
    public byte ReadOnly;
}

// kern_argument
[StructLayout(LayoutKind.Explicit)]
unsafe struct Argument
{
    const int FloatKind = 2, ViewKind = 3, F32 = 10;

    [FieldOffset(0)] int kind;
    [FieldOffset(8)] double number;
    [FieldOffset(8)] View view;

    public static Argument Float(double value) => new() { kind = FloatKind, number = value };

    public static Argument Floats(nint address, long* length) => new()
    {
        kind = ViewKind,
        view = new()
        {
            Address = address, Extents = length, Strides = null, Rank = 1, ElementSize = 4, Scalar = F32, ReadOnly = 0,
        },
    };
}

static class Kern
{
    const string Runtime = "kern-runtime", Compiler = "kern-compiler";

    // kern_option. On Linux, strings are marshalled as UTF-8.
    record struct Option(string Name, string Value);

    // kern owns the strings that it returns, so they are taken as pointers.
    public static void Check(int status)
    {
        if (status != 0)
            throw new InvalidOperationException(Marshal.PtrToStringUTF8(kern_last_error()));
    }

    public static nint Compile(nint device, string source, params (string Name, string Value)[] options)
    {
        Option[] all = [new("target", Marshal.PtrToStringUTF8(kern_device_target(device))),
            .. Array.ConvertAll(options, option => new Option(option.Name, option.Value))];
        byte[] text = Encoding.UTF8.GetBytes(source);
        nint compilation = kern_compile(text, (nuint)text.Length, "Saxpy.cs", all, (nuint)all.Length), artifact = 0;
        try
        {
            nint output = kern_compilation_output(compilation, out nuint size);
            if (output == 0)
                throw new InvalidOperationException(Marshal.PtrToStringUTF8(kern_compilation_diagnostics(compilation)));
            Check(kern_artifact_open(output, size, out artifact));
            Check(kern_module_load(device, artifact, out nint module));
            return module;
        }
        finally
        {
            kern_artifact_destroy(artifact);
            kern_compilation_destroy(compilation);
        }
    }

    [DllImport(Compiler)] static extern nint kern_compile(byte[] source, nuint size, string name, Option[] options, nuint count);
    [DllImport(Compiler)] static extern nint kern_compilation_output(nint compilation, out nuint size);
    [DllImport(Compiler)] static extern nint kern_compilation_diagnostics(nint compilation);
    [DllImport(Compiler)] static extern void kern_compilation_destroy(nint compilation);

    [DllImport(Runtime)] static extern nint kern_last_error();
    [DllImport(Runtime)] static extern nint kern_device_target(nint device);
    [DllImport(Runtime)] static extern int kern_artifact_open(nint bytes, nuint size, out nint artifact);
    [DllImport(Runtime)] static extern void kern_artifact_destroy(nint artifact);
    [DllImport(Runtime)] static extern int kern_module_load(nint device, nint artifact, out nint module);

    [DllImport(Runtime)] public static extern int kern_device_find(string name, out nint device);
    [DllImport(Runtime)] public static extern int kern_device_default_stream(nint device, out nint stream);
    [DllImport(Runtime)] public static extern int kern_buffer_create(nint device, nuint size, out nint buffer);
    [DllImport(Runtime)] public static extern nint kern_buffer_address(nint buffer);
    [DllImport(Runtime)] public static extern void kern_buffer_destroy(nint buffer);
    [DllImport(Runtime)] public static extern int kern_copy_to_device(nint stream, nint destination, float[] source, nuint size);
    [DllImport(Runtime)] public static extern int kern_copy_to_host(nint stream, [Out] float[] destination, nint source, nuint size);
    [DllImport(Runtime)] public static extern void kern_module_destroy(nint module);
    [DllImport(Runtime)] public static extern int kern_launch(nint stream, nint module, nuint entry, long[] extents, nuint rank,
        Argument[] arguments, nuint count);
}
