// source_lines_test.cpp expects these lines. build.sh makes sample.pdb from this, and sample.dll with a PDB inside.
namespace App;

public static class Sample
{
    public static async Task LoadAsync(int delay)
    {
        await Task.Delay(delay);
        for (int turn = 0; turn < delay; turn++)
        {
            const int Step = 2;
            await Task.Delay(turn * Step);
        }
    }
}
